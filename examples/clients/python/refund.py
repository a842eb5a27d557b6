"""An agent refunds an order twice, and the second refund never happens."""

import thymus

client = thymus.Client(when_down="deny", agent="python-example")


@client.guard
def refund(order: str) -> str:
    client.update("counter", "refunds", lambda count: (count or 0) + 1)
    return f"refunded {order}"


with client.run():
    print(refund("A7"))
    try:
        refund("A7")
    except thymus.Denied as denied:
        print("denied:", denied)
