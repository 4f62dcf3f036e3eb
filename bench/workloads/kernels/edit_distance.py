"""The edit distance between strings, a row at a time."""


def distance(first, second):
    previous = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        current = [i]
        for j, b in enumerate(second, 1):
            current.append(min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a != b)))
        previous = current
    return previous[-1]


def strand(seed, length):
    letters = []
    for _ in range(length):
        seed = (seed * 1103515245 + 12345) % 2147483648
        letters.append("ACGT"[(seed >> 16) & 3])
    return "".join(letters)


def main():
    strands = [strand(seed, 600) for seed in range(9)]
    print(sum(distance(a, b) for i, a in enumerate(strands) for b in strands[:i]))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()
