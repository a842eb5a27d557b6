rule: seat-released
failing:
  - name: the booking is refused
    events:
      - {op: call, tool: hold_seat, args: {seat: 21A}}
      - {op: call, tool: book_seat, args: {seat: 21A}, error: card declined}
healthy:
  - name: it is released after that
    events:
      - {op: call, tool: hold_seat, args: {seat: 21A}}
      - {op: call, tool: book_seat, args: {seat: 21A}, error: card declined}
      - {op: call, tool: release_seat, args: {seat: 21A}}
