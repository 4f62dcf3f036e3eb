"""A sieve, and the longest Collatz chains that start from its primes."""


def primes_below(limit):
    is_prime = [True] * limit
    primes = []
    for n in range(2, limit):
        if is_prime[n]:
            primes.append(n)
            for multiple in range(n * n, limit, n):
                is_prime[multiple] = False
    return primes


def chain_length(n):
    length = 1
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        length += 1
    return length


def main():
    primes = primes_below(2_000_000)
    print(len(primes), max(chain_length(prime) for prime in primes))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()
