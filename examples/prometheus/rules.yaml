# Alerting rules for nodes that Prometheus scrapes under the job "thymus". The thresholds are a start.
groups:
  - name: thymus-gate
    rules:
      - alert: ThymusDown
        expr: up{job="thymus"} == 0 or thymus_ledger_readable == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The node is down or cannot read its ledger, so agents are blocked or unguarded."}
      - alert: ThymusGateSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(thymus_gate_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One decision in a hundred takes over 100 ms. Look at the disk, then at costly rules."}
      - alert: ThymusDenyingMuch
        expr: >-
          sum by (instance) (increase(thymus_gate_decisions_total{decision="deny"}[10m]))
          > 20 + 0.2 * sum by (instance) (increase(thymus_gate_decisions_total[10m]))
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of all actions are denied. See: thymus violations"}
      - alert: ThymusRuleErrors
        expr: increase(thymus_rule_errors_total{origin="local"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "A local rule cannot be evaluated, and may be blocking. See: thymus violations"}
      - alert: ThymusAskWaiting
        expr: thymus_asks_pending > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "An agent waits for a person. See: thymus pending"}
  - name: thymus-cycle
    rules:
      - alert: ThymusCapsulesHeld
        expr: thymus_capsules{status="held"} > 0
        for: 24h
        labels: {severity: info}
        annotations: {summary: "Capsules wait for a decision. See: thymus review"}
      - alert: ThymusRetestsStuck
        expr: thymus_retest_queue{lane="priority"} > 0 and on (instance) sum by (instance) (increase(thymus_retests_total[15m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Trusted capsules wait, and no retest ends."}
      - alert: ThymusSuspended
        expr: thymus_adopted_rules_suspended == 1
        for: 4h
        labels: {severity: warning}
        annotations: {summary: "Adopted rules are still suspended. End that with: thymus resume"}
      - alert: ThymusPeersLost
        expr: thymus_peers == 0 and max_over_time(thymus_peers[1d]) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The node has lost all its peers. See: thymus peer list"}
      - alert: ThymusCatchUpStuck
        expr: thymus_catchup_behind > 0 and increase(thymus_catchup_fetched_total[15m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Peers have documents that do not arrive. See: thymus sync"}
      - alert: ThymusFlooded
        expr: sum by (instance) (rate(thymus_gossip_dropped_total[5m])) > 10
        for: 15m
        labels: {severity: info}
        annotations: {summary: "Gossip arrives faster than the quotas allow."}
  - name: thymus-operator
    rules:
      - alert: ThymusCriticalAlert
        expr: increase(thymus_alerts_total{severity="critical"}[15m]) > 0
        labels: {severity: critical}
        annotations: {summary: "The node has raised a {{ $labels.kind }} alert. See: thymus alerts --severity critical"}
      - alert: ThymusWebhookFailing
        expr: time() - (thymus_webhook_failing_since_seconds > 0) > 600
        labels: {severity: warning}
        annotations: {summary: "The webhook {{ $labels.webhook }} has failed for ten minutes. See: thymus webhook list"}
      - alert: ThymusSnapshotsStale
        expr: time() - (thymus_snapshot_latest_seconds > 0) > 86400 and on (instance) sum by (instance) (increase(thymus_gate_decisions_total[1d])) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Agents are at work, and the latest snapshot is over a day old."}
      - alert: ThymusMirrorFailing
        expr: increase(thymus_mirror_pushes_total{result="error"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "A mirror takes no pushes. See: thymus alerts --kind snapshot"}
      - alert: ThymusAgentInFailSafe
        expr: thymus_agents_in_fail_safe > 0
        labels: {severity: critical}
        annotations: {summary: "An agent's actions are refused until it is released. See: thymus alerts --kind fail-safe"}
      - alert: ThymusGRPCErrors
        expr: sum by (instance) (rate(thymus_grpc_requests_total{code=~"internal|unavailable"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "gRPC calls fail on the node's side."}
