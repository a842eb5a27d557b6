name: same-route
match: {op: call, tool: update_reservation_flights}
let:
  reservation: calls("get_reservation_details").latest(c, c.args.reservation_id == args.reservation_id).result
  # The call has only flight numbers. Earlier results say where each flight goes.
  known: >-
    reservation.flights
    + calls("search_direct_flight").map(c, c.status == "ok", c.result).flatten()
    + calls("search_onestop_flight").map(c, c.status == "ok", c.result).flatten().flatten()
  legs: args.flights.map(f, known.latest(k, k.flight_number == f.flight_number))
  starts_elsewhere: legs[0].origin != reservation.origin
  never_arrives: legs.size() > 0 && legs.all(leg, leg.destination != reservation.destination)
when: starts_elsewhere || never_arrives
action: deny
message: New flights must keep the reservation's origin and destination. To go elsewhere, cancel and book again.
