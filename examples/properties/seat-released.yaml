name: seat-released
message: A seat was held, and neither booked nor released.
forall: {each: run, by: args.seat}
leads_to:
  if: {tool: hold_seat}
  then:
    eventually:
      or:
        - {tool: release_seat}
        - {op: result, tool: book_seat, when: 'event.status == "ok"'}
