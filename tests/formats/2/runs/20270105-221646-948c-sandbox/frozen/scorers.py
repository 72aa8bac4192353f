def short(row, answer):
    return len(answer.text) < 200
