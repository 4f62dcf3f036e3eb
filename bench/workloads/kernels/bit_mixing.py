"""A shift-register generator, a checksum and counting of bits, all in 32 bits."""


def next_state(x):
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    return x ^ ((x << 5) & 0xFFFFFFFF)


def ones(x):
    x -= (x >> 1) & 0x55555555
    x = (x & 0x33333333) + ((x >> 2) & 0x33333333)
    return (((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24) & 0xFF


def add_byte(checksum, byte):
    checksum ^= byte
    for _ in range(8):
        checksum = (checksum >> 1) ^ (0xEDB88320 if checksum & 1 else 0)
    return checksum


def main():
    state, checksum, total = 2463534242, 0xFFFFFFFF, 0
    for _ in range(1_100_000):
        state = next_state(state)
        total += ones(state)
        checksum = add_byte(checksum, state & 0xFF)
    print(total, checksum)


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()
