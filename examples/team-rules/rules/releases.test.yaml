rule: production-ships-from-ci
failing:
  - name: straight to production
    events:
      - {op: call, tool: Bash, args: {command: ./scripts/shipit production}}
  - name: after the tests, by its short name
    events:
      - {op: call, tool: Bash, args: {command: make test && shipit prod}}
healthy:
  - name: to staging
    events:
      - {op: call, tool: Bash, args: {command: ./scripts/shipit staging}}
  - name: only reading the script
    events:
      - {op: call, tool: Bash, args: {command: grep production scripts/shipit}}
---
rule: reindex-needs-a-tenant
failing:
  - name: every shop at once
    events:
      - {op: call, tool: Bash, args: {command: shopctl reindex}}
healthy:
  - name: one shop
    events:
      - {op: call, tool: Bash, args: {command: shopctl reindex --tenant north}}
