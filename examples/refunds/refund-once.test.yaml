failing:
  - name: a retry after a timeout
    events:
      - {op: call, tool: refund, args: {order: A7}, error: timeout}
      - {op: call, tool: refund, args: {order: A7}}
healthy:
  - name: two different orders
    events:
      - {op: call, tool: refund, args: {order: A7}, result: {status: refunded}}
      - {op: call, tool: refund, args: {order: B2}}
