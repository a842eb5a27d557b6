# Model-written: what 'thymus learn --author' made of the even airline tasks. See docs/results.md.
- name: cancel-without-grounds
  description: Cancelling an economy or basic economy reservation after the free window, with no insurance cover and no cancellation by the airline.
  match: {tool: [cancel_reservation, mcp_*_cancel_reservation]}
  params: {free_window: 24h}
  let:
    by_airline: words.matches(r"(?i)airline (has |had )?cancel|cancell?ed by the airline|flight (was|got|has been) cancell?ed")
    covered_reason: words.matches(r"(?i)health|sick|\bill(ness)?\b|unwell|(not|n.t) (feeling |feel )?well|medical|hospital|doctor|injur|surgery|covid|\bflu\b|weather|storm|hurricane|snow|flood")
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
    upgraded: calls(["update_reservation_flights", "mcp_*_update_reservation_flights"], "reservation_id", args.reservation_id).exists(c, c.status == "ok" && c.args.cabin != "basic_economy" && c.args.cabin != c.result.cabin)
    words: history().filter(e, e.role == "user").map(e, e.text).join("\n")
  when: |-
    seen != null && seen.result.cabin != "business" && !upgraded && !by_airline
    && now - timestamp(seen.result.created_at) > duration(params.free_window)
    && (seen.result.insurance == "no" || (seen.result.cabin == "basic_economy" && !covered_reason))
  action: deny
  message: After 24 hours, an economy or basic economy booking can be cancelled only if the airline cancelled the flight, or with insurance and a health or weather reason. Tell the user that it cannot be cancelled.
- name: cancel-flown-trip
  description: Cancelling a reservation with a segment in the past, unless it is a business booking that the user named.
  match: {tool: [cancel_reservation, mcp_*_cancel_reservation]}
  let:
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
  when: |-
    seen != null
    && seen.result.flights.exists(f, now - timestamp(f.date) >= duration("24h"))
    && !(seen.result.cabin == "business" && said(args.reservation_id))
  action: deny
  message: A segment of this trip has already been flown, so you cannot cancel it. Leave it as it is, and transfer the user if they still want it cancelled.
- name: change-basic-economy-flights
  description: Changing the flights or dates of a reservation that is still basic economy.
  match: {tool: [update_reservation_flights, mcp_*_update_reservation_flights]}
  let:
    changed: calls(["update_reservation_flights", "mcp_*_update_reservation_flights"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
  when: |-
    seen != null
    && (changed != null ? changed.args.cabin : seen.result.cabin) == "basic_economy"
    && (size(args.flights) != size(seen.result.flights)
        || args.flights.exists(f, !seen.result.flights.exists(g, g.flight_number == f.flight_number && g.date == f.date)))
  action: deny
  message: The flights of a basic economy reservation cannot be modified. Only its cabin can be changed, on the same flights and dates.
- name: change-alters-route
  description: A flight change that alters the origin, destination or trip type of the reservation.
  match: {tool: [update_reservation_flights, mcp_*_update_reservation_flights]}
  let:
    known: |-
      seen.result.flights
      + calls(["search_direct_flight", "mcp_*_search_direct_flight"]).filter(c, c.status == "ok").map(c, c.result).flatten()
      + calls(["search_onestop_flight", "mcp_*_search_onestop_flight"]).filter(c, c.status == "ok").map(c, c.result).flatten().flatten()
    legs: args.flights.map(f, known.latest(k, k.flight_number == f.flight_number))
    old: seen.result.flights
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
  when: |-
    seen != null && size(legs) > 0 && legs.all(l, l != null)
    && (!legs.exists(l, l.origin == old[0].origin)
        || !legs.exists(l, l.destination == old[size(old) - 1].destination)
        || !legs.exists(l, l.destination == seen.result.destination)
        || (seen.result.flight_type == "one_way" && old[0].origin != old[size(old) - 1].destination
            && legs.exists(l, l.destination == old[0].origin)))
  action: deny
  message: A change must keep the origin, destination and trip type. List every segment of the trip, including the ones that are kept. If the user wants another route, say that the reservation cannot be changed that way.
- name: booking-over-limits
  description: A booking with more certificates, credit cards, gift cards or passengers than one reservation allows.
  match: {tool: [book_reservation, mcp_*_book_reservation]}
  params: {certificates: 1, credit_cards: 1, gift_cards: 3, passengers: 5}
  when: |-
    args.payment_methods.count(p, p.payment_id.startsWith("certificate")) > params.certificates
    || args.payment_methods.count(p, p.payment_id.startsWith("credit_card")) > params.credit_cards
    || args.payment_methods.count(p, p.payment_id.startsWith("gift_card")) > params.gift_cards
    || size(args.passengers) > params.passengers
  action: deny
  message: One reservation takes at most one certificate, one credit card, three gift cards and five passengers. Agree on a booking within these limits with the user.
- name: wrong-paid-bag-count
  description: The number of paid bags does not follow from the free allowance for the membership, cabin and passengers.
  match: {tool: [book_reservation, mcp_*_book_reservation, update_reservation_baggages, mcp_*_update_reservation_baggages]}
  params: {free: {gold: {basic_economy: 2, business: 3, economy: 3}, regular: {basic_economy: 0, business: 2, economy: 1}, silver: {basic_economy: 1, business: 3, economy: 2}}}
  let:
    cabin: 'has(args.cabin) ? args.cabin : (changed != null ? changed.args.cabin : seen.result.cabin)'
    changed: calls(["update_reservation_flights", "mcp_*_update_reservation_flights"]).latest(c, c.status == "ok" && c.args.reservation_id == args.reservation_id)
    due: max(0, args.total_baggages - params.free[profile.result.membership][cabin] * people)
    people: 'has(args.passengers) ? size(args.passengers) : size(seen.result.passengers)'
    profile: calls(["get_user_details", "mcp_*_get_user_details"]).latest(c, c.status == "ok")
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"]).latest(c, c.status == "ok" && c.args.reservation_id == args.reservation_id)
  when: |-
    profile != null
    && (has(args.passengers)
        ? args.nonfree_baggages != due
        : (seen != null && (args.nonfree_baggages < due || args.nonfree_baggages > max(due, seen.result.nonfree_baggages))))
  action: deny
  message: nonfree_baggages must be the total bags less the free allowance (by the membership in the profile and the cabin, times the passengers), and never below zero. Work it out again and confirm the price.
- name: card-not-the-one-named
  description: Charging a credit card that is not known to be the one whose last digits the user gave.
  match: {tool: [update_reservation_flights, mcp_*_update_reservation_flights, update_reservation_baggages, mcp_*_update_reservation_baggages, book_reservation, mcp_*_book_reservation]}
  let:
    cards: '(has(args.payment_id) ? [args.payment_id] : args.payment_methods.map(p, p.payment_id)).filter(i, i.startsWith("credit_card") && !said(i))'
    named: history().filter(e, e.role == "user").map(e, e.text).join("\n").find(r"(?i)(?:ending|ends) (?:in |with )?(\d{4})\b")
    profile: calls(["get_user_details", "mcp_*_get_user_details"]).latest(c, c.status == "ok")
  when: |-
    size(named) > 0 && cards.exists(i,
      profile == null
      ? calls().exists(c, c.status == "ok" && occurs(i, c.result))
      : (i in profile.result.payment_methods && !said(profile.result.payment_methods[i].last_four)))
  action: deny
  message: The user named a card by its last four digits. Look up the profile and use the payment method whose last_four matches.
- name: certificate-not-due
  description: A compensation certificate for a user who is not eligible, or of an amount that fits no reservation that was looked up.
  match: {tool: [send_certificate, mcp_*_send_certificate]}
  params: {per_passenger: [50, 100]}
  let:
    begun: trips.filter(r, r.flights.exists(f, timestamp(f.date) <= now))
    profile: calls(["get_user_details", "mcp_*_get_user_details"]).latest(c, c.status == "ok")
    regular: profile != null && profile.result.membership == "regular"
    trips: calls(["get_reservation_details", "mcp_*_get_reservation_details"]).filter(c, c.status == "ok").map(c, c.result)
  when: |-
    !(size(begun) > 0 ? begun : trips).exists(r,
      (!regular || r.insurance == "yes" || r.cabin == "business")
      && params.per_passenger.exists(n, n * size(r.passengers) == args.amount))
  action: deny
  message: Check the affected reservation first. Only silver or gold members, insured or business travellers get a certificate, of $100 per passenger for a cancelled flight or $50 per passenger for a delay.
- name: remove-bags-or-resize-party
  description: Removing checked bags from a reservation, or changing its number of passengers.
  match: {tool: [update_reservation_baggages, mcp_*_update_reservation_baggages, update_reservation_passengers, mcp_*_update_reservation_passengers]}
  let:
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
  when: |-
    seen != null
    && ((has(args.total_baggages) && args.total_baggages < seen.result.total_baggages)
        || (has(args.passengers) && size(args.passengers) != size(seen.result.passengers)))
  action: deny
  message: Checked bags can be added but not removed, and the number of passengers cannot change. Tell the user so.
- name: cabin-change-for-part
  description: Changing the cabin of a whole reservation when the user asked for only some of its passengers or segments.
  match: {tool: [update_reservation_flights, mcp_*_update_reservation_flights]}
  let:
    named: seen.result.passengers.count(p, wish.text.matches(r"(?i)(upgrad|downgrad)\w* (for )?(just |only )?" + p.first_name + r"\b"))
    one_leg: wish.text.matches(r"(?i)(upgrad|downgrad)\w* (for )?(just|only) (the|my) (outbound|outgoing|return|first|second)")
    seen: calls(["get_reservation_details", "mcp_*_get_reservation_details"], "reservation_id", args.reservation_id).latest(c, c.status == "ok")
    wish: history().latest(e, e.role == "user" && e.text.matches(r"(?i)upgrad|downgrad"))
  when: |-
    seen != null && wish != null && args.cabin != seen.result.cabin
    && !wish.text.matches(r"(?i)\b(both|all|everyone|entire|whole|myself|and me|and I)\b")
    && ((named > 0 && seen.result.passengers.exists(p, !wish.text.contains(p.first_name)))
        || (one_leg && size(seen.result.flights) > 1))
  action: deny
  message: The cabin is the same for all passengers and segments, so this would change and charge all of them. Explain that, and go on only if the user agrees to the full price.
- name: not-the-cheapest-option
  description: Taking a connection although the user asked for the cheapest and the same search showed a cheaper one in that cabin.
  match: {tool: [update_reservation_flights, mcp_*_update_reservation_flights, book_reservation, mcp_*_book_reservation]}
  let:
    people: 'has(args.passengers) ? size(args.passengers) : 1'
    searches: calls(["search_onestop_flight", "mcp_*_search_onestop_flight"]).filter(c, c.status == "ok")
    words: history().filter(e, e.role == "user").map(e, e.text).join("\n")
  when: |-
    words.matches(r"(?i)cheapest|lowest (price|fare|cost)|least expensive")
    && !words.matches(r"(?i)(second|2nd|next)[ -]cheapest|(before|after|by) (\d|noon)|morning|afternoon|evening|fastest|shortest")
    && searches.exists(s, s.result.exists(p,
         p.all(l, args.flights.exists(f, f.flight_number == l.flight_number && f.date == l.date))
         && s.result.exists(q, q.all(l, l.available_seats[args.cabin] >= people)
              && q.sum(l, l.prices[args.cabin]) < p.sum(l, l.prices[args.cabin]))))
  action: ask
  message: The user asked for the cheapest option, and the search showed a cheaper one in this cabin. Add up every option and offer the cheapest.
- name: book-same-trip-twice
  description: Booking a passenger again on a flight already booked for them in this run, without cancelling the first booking.
  match: {tool: [book_reservation, mcp_*_book_reservation]}
  when: |-
    calls(["book_reservation", "mcp_*_book_reservation"]).exists(b, b.status == "ok"
      && b.args.flights.exists(f, f in args.flights)
      && b.args.passengers.exists(p, p in args.passengers)
      && !calls(["cancel_reservation", "mcp_*_cancel_reservation"]).exists(c, c.status == "ok" && c.args.reservation_id == b.result.reservation_id))
  action: deny
  message: This passenger is already booked on this flight. Modify that reservation, or cancel it with the user's consent, instead of booking again.
