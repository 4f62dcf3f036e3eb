"""Quicksort and heapsort, written out over a list of ints."""


def quicksort(items, low, high):
    while low < high:
        pivot, i, j = items[(low + high) // 2], low, high
        while i <= j:
            while items[i] < pivot:
                i += 1
            while items[j] > pivot:
                j -= 1
            if i <= j:
                items[i], items[j] = items[j], items[i]
                i += 1
                j -= 1
        quicksort(items, low, j)
        low = i


def sift_down(items, parent, end):
    while (child := 2 * parent + 1) < end:
        if child + 1 < end and items[child] < items[child + 1]:
            child += 1
        if items[parent] >= items[child]:
            return
        items[parent], items[child] = items[child], items[parent]
        parent = child


def heapsort(items):
    for parent in range(len(items) // 2, -1, -1):
        sift_down(items, parent, len(items))
    for end in range(len(items) - 1, 0, -1):
        items[0], items[end] = items[end], items[0]
        sift_down(items, 0, end)


def main():
    for seed in range(3, 11):
        items = [(i * i * seed + 7 * i) % 100_003 for i in range(45_000)]
        copy = items[:]
        quicksort(items, 0, len(items) - 1)
        heapsort(copy)
        print(items == copy, items[len(items) // 2])


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()
