"""A small script with no imports, whose needs the tuned build keeps together (cmake/tuning.cmake)."""


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, int] = {}

    def add(self, key: str, amount: int = 1) -> None:
        self.counts[key] = self.counts.get(key, 0) + amount


def main() -> None:
    tally = Tally()
    numbers = [n * n % 1009 for n in range(5000)]
    for index, number in enumerate(sorted(numbers)):
        tally.add(str(number)[-1], index // 2)
    mean = sum(count / 3 for count in tally.counts.values()) / len(set(numbers))
    print(
        "Trained on",
        f"{len(numbers)} numbers, mean {mean:.1f},",
        ", ".join(map(repr, (min(numbers), max(numbers)))),
    )


if __name__ == "__main__":
    main()
