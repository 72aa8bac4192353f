def answer(case):
    return ["SEAL-1"] if "seal" in case.text else []
