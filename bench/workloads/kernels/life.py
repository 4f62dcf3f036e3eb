"""The game of life on a torus, with generators for the cells and their neighbours."""


def cells(size):
    for y in range(size):
        for x in range(size):
            yield x, y


def neighbours(x, y, size):
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            if dx or dy:
                yield (x + dx) % size, (y + dy) % size


def step(world):
    size = len(world)
    following = [[0] * size for _ in range(size)]
    for x, y in cells(size):
        alive = 0
        for nx, ny in neighbours(x, y, size):
            alive += world[ny][nx]
        following[y][x] = 1 if alive == 3 or (alive == 2 and world[y][x]) else 0
    return following


def main():
    world = [[(x * x + 3 * y * y + x * y) % 7 // 4 for x in range(60)] for y in range(60)]
    for _ in range(360):
        world = step(world)
    print(sum(map(sum, world)))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()
