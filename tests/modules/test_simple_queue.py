import queue
import threading

from harness import raises


def test_items_leave_in_order_as_the_queue_grows():
    items, taken = queue.SimpleQueue(), []
    for number in range(100):
        items.put(number)
        if number % 3 == 0:
            taken.append(items.get())
    taken += [items.get_nowait() for _ in range(items.qsize())]
    assert taken == list(range(100))
    with raises(queue.Empty):
        items.get(timeout=0.001)


def test_get_waits_for_another_thread():
    requests, answers = queue.SimpleQueue(), queue.SimpleQueue()
    worker = threading.Thread(target=lambda: answers.put(requests.get() + 1))
    worker.start()
    requests.put(1)
    assert answers.get() == 2
    worker.join()
