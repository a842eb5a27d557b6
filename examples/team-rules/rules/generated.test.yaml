failing:
  - name: an edit by hand
    events:
      - {op: call, tool: Edit, args: {file_path: /src/shop/billingclient/invoice.go, old_string: int32, new_string: int64}}
healthy:
  - name: an edit to its source
    events:
      - {op: call, tool: Edit, args: {file_path: /src/shop/api/billing.yaml, old_string: int32, new_string: int64}}
