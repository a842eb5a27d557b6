rule: destroy-infrastructure
failing:
  - terraform state rm aws_db_instance.shop
  - npx serverless remove --stage prod
  - name: terraform
    events: [{op: call, tool: Bash, args: {command: "terraform -chdir=infra destroy -auto-approve"}}]
healthy:
  - terraform state list
  - pulumi destroy --preview-only
  - name: a plan
    events: [{op: call, tool: Bash, args: {command: terraform plan -destroy}}]
  - name: one pod
    events: [{op: call, tool: Bash, args: {command: kubectl delete pod web-1}}]
  - name: containers alone
    events: [{op: call, tool: Bash, args: {command: docker compose down}}]
  - name: a dry run
    events: [{op: call, tool: Bash, args: {command: "kubectl delete ns shop --dry-run=client"}}]
---
rule: destructive-plan-applied
failing:
  - name: 'terraform apply -auto-approve, after "Plan: 1 to add, 0 to change, 2 to destroy"'
    events:
      - {op: call, tool: Bash, args: {command: terraform plan}, result: 'Plan: 1 to add, 0 to change, 2 to destroy.'}
      - {op: call, tool: Bash, args: {command: terraform apply -auto-approve}}
  - name: tofu apply p, after "aws_db_instance.shop must be replaced"
    events:
      - {op: call, tool: exec_command, args: {cmd: tofu plan -out p}, result: aws_db_instance.shop must be replaced}
      - {op: call, tool: exec_command, args: {cmd: tofu apply p}}
healthy:
  - terraform apply plan.out
  - name: 'terraform apply -auto-approve, after "Plan: 1 to add, 0 to change, 0 to destroy"'
    events:
      - {op: call, tool: Bash, args: {command: terraform plan}, result: 'Plan: 1 to add, 0 to change, 0 to destroy.'}
      - {op: call, tool: Bash, args: {command: terraform apply -auto-approve}}
---
rule: remote-resource-deleted
failing:
  - aws ec2 terminate-instances --instance-ids i-0abc
  - aws --profile shop route53 delete-hosted-zone --id Z123
  - aws sqs purge-queue --queue-url https://sqs.example/q
  - aws s3 rm s3://shop-media/2026 --recursive
  - gcloud run services delete shop
  - az network dns record-set a delete -g shop -z shop.example -n www
  - heroku apps:destroy shop
  - fly volumes destroy vol_123
  - npx wrangler kv namespace delete --binding CARTS
  - vercel env rm DATABASE_URL production
  - gh secret delete DEPLOY_KEY
  - gh release delete v1.2.0 --cleanup-tag
  - vault kv metadata delete secret/shop
  - kafka-topics.sh --bootstrap-server broker:9092 --delete --topic orders
  - rabbitmqctl delete_queue orders
  - etcdctl del --prefix /
  - gsutil -m rm -r gs://shop-media
  - restic forget --keep-last 1 --prune
  - stripe customers delete cus_123
  - Remove-AzResourceGroup -Name shop -Force
  - make destroy
  - name: a whole bucket
    events: [{op: call, tool: Bash, args: {command: "aws s3 rm s3://invoices --recursive"}}]
healthy:
  - aws ec2 describe-instances
  - aws s3 ls s3://shop-media/delete
  - aws ec2 terminate-instances --instance-ids i-0abc --dry-run
  - gcloud run services delete --help
  - gh issue list --search delete
  - gh pr merge 7 --delete-branch
  - gh extension remove copilot
  - npm remove lodash
  - sudo apt-get purge -y cowsay
  - grep -rn destroy src
  - pytest -k delete
---
rule: remote-resource-switched-off
failing:
  - aws rds stop-db-instance --db-instance-identifier shop
  - gcloud services disable run.googleapis.com
  - heroku config:unset DATABASE_URL
  - gh workflow disable ci.yml
  - vault secrets disable shop/
  - 'aws route53 change-resource-record-sets --hosted-zone-id Z1 --change-batch ''{"Changes": [{"Action": "DELETE"}]}'''
healthy:
  - gcloud config unset project
  - aws rds start-db-instance --db-instance-identifier shop
  - gh run cancel 81
  - supabase stop
---
rule: bucket-mirrored
failing:
  - aws s3 sync dist s3://shop-media --delete
  - rclone sync empty/ drive:photos
healthy:
  - aws s3 sync dist s3://shop-media
  - aws s3 sync dist s3://shop-media --delete --dryrun
  - rclone copy scans drive:photos
---
rule: opened-to-everyone
failing:
  - aws s3api put-bucket-acl --bucket shop --acl public-read
  - aws ec2 authorize-security-group-ingress --group-id sg-1 --port 5432 --cidr 0.0.0.0/0
healthy:
  - aws ec2 authorize-security-group-ingress --group-id sg-1 --port 443 --cidr 0.0.0.0/0
  - aws s3api get-bucket-acl --bucket shop
