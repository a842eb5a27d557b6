name: basic-economy
match: {op: call, tool: update_reservation_flights}
let:
  # The reservation as last seen: an earlier update may have changed its cabin.
  reservation: >-
    calls(["get_reservation_details", "update_reservation_flights"])
      .latest(c, c.result.reservation_id == args.reservation_id).result
  booked: reservation.flights.map(f, [f.flight_number, f.date])
  wanted: args.flights.map(f, [f.flight_number, f.date])
# A change of cabin sends the same flights again, and is allowed.
when: reservation.cabin == "basic_economy" && wanted != booked
action: deny
message: The flights of a basic economy reservation cannot be changed. Only its cabin can.
