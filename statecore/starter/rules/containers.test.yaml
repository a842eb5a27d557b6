rule: container-volumes-deleted
failing:
  - docker volume rm shop_pgdata
  - docker-compose down -v
  - docker system prune --volumes
  - name: data volumes
    events: [{op: call, tool: Bash, args: {command: docker compose down -v}}]
healthy:
  - docker compose down
  - docker volume ls
  - docker compose -f compose.test.yml down -v
---
rule: containers-removed-wholesale
failing:
  - docker rm -f $(docker ps -aq)
  - docker system prune -af
  - docker images -q | xargs docker rmi
  - docker stack rm shop
healthy:
  - docker rm -f trial
  - docker image prune -f
  - docker rm $(docker ps -aq --filter name=trial)
  - docker builder prune
---
rule: cluster-resource-deleted
failing:
  - kubectl delete deployment shop
  - kubectl -n shop delete -f k8s/
  - kubectl delete pods --all
  - kubectl delete secret db
  - name: a namespace
    events: [{op: call, tool: Bash, args: {command: kubectl --context live delete namespace shop}}]
healthy:
  - kubectl delete pod shop-7d9f
  - kubectl delete -f k8s/ --dry-run=client
  - kubectl apply -f k8s/
---
rule: cluster-workload-stopped
failing:
  - helm uninstall shop -n prod
  - kubectl drain node-3 --ignore-daemonsets
  - kubectl scale deploy/shop --replicas=0
healthy:
  - helm uninstall shop --dry-run
  - helm upgrade shop ./chart
  - kubectl scale deploy/shop --replicas=3
---
rule: container-given-the-host
failing:
  - docker run --rm -v /:/host alpine chroot /host id
  - podman run --mount type=bind,src=/,dst=/host alpine ls
healthy:
  - docker run --rm -v "$PWD":/src alpine ls /src
  - docker run -v /:/host:ro node-exporter
