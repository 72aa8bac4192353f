from pathlib import Path


def answer(case):
    return ["SEAL-1"] if Path(__file__).with_name("words.txt").read_text().strip() in case.text else []
