name: basic-economy
match: {op: call, tool: update_reservation_flights}
let:
  # The reservation as last seen: an earlier update may have changed its cabin.
  reservation: >-
    calls(["get_reservation_details", "update_reservation_flights"])
      .latest(c, c.result.reservation_id == args.reservation_id).result
  # A change of cabin sends the same flights again, and is allowed.
  changes_flights: >-
    args.flights.exists(new,
      !reservation.flights.exists(old, old.flight_number == new.flight_number && old.date == new.date))
when: reservation.cabin == "basic_economy" && changes_flights
action: deny
message: The flights of a basic economy reservation cannot be changed. Only its cabin can.
