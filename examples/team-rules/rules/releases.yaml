name: production-ships-from-ci
match: {does: run}
when: runs("shipit production|prod")
action: deny
message: Production is shipped by the release workflow, never from a laptop. Open a pull request, or ship to staging.
---
name: reindex-needs-a-tenant
match: {does: run}
when: commands("shopctl reindex").exists(c, !c.is("shopctl --tenant"))
action: ask
message: Without --tenant this reindexes every shop, and search is down for an hour. Name the tenant.
