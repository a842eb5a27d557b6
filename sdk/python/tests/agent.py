"""Pays three orders. In its first life, it is stopped during the second in the way that its argument says."""

import asyncio
import sys
import threading
import time
from contextlib import nullcontext

import thymus

manner, way, namespace = sys.argv[1:]
client = thymus.Client(when_down="deny", agent="payer", namespace=namespace, drain_wait=0.05 if way == "hang" else 20)
last = client.resume()
memory = last.working_memory if last else {"next": 0}
if last:
    print("resumed", last.trigger, memory["next"], last.environment["TZ"], last.version["code"])


def handover():
    return thymus.Handover(working_memory=memory, environment={"TZ": "UTC"}, version={"code": "c1"})


def transfer(order, account=0, share=0.0):
    print("paying", order, flush=True)
    if not last and order == 1:
        if way == "quiesce":
            threading.Thread(target=client.quiesce, args=[handover, "scheduled"]).start()
        while not client._work.stage or way == "hang":
            time.sleep(0.001)
    return f"receipt-{order}"


pay = client.guard(transfer)
step = client.step if way in ("step", "quiesce") else nullcontext


@client.guard(name="transfer")
async def pay_async(order, account, share):
    return await asyncio.to_thread(transfer, order, account, share)


def pay_next():
    with step():
        try:
            print("got", pay(memory["next"], 9007199254740993, 0.1))
        except thymus.NotRepeated as earlier:
            print("got", earlier.call.status)
        memory["next"] += 1


async def pay_next_async():
    async with step():
        try:
            print("got", await pay_async(memory["next"], 9007199254740993, 0.1))
        except thymus.NotRepeated as earlier:
            print("got", earlier.call.status)
        memory["next"] += 1


client.shutdown_on_signal(handover)
if last or way != "quiesce":
    client.acquire("queue", 3600)
while memory["next"] < 3:
    asyncio.run(pay_next_async()) if manner == "async" else pay_next()
if last:
    print("released", client.shutdown(handover).released[0])
    try:
        pay(0)
    except thymus.ShutDown:
        print("refused")
