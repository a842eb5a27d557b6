package shell

// programs are the well-known commands that do their own work, though a
// subcommand may run another. Options whose value a rule is likely to read, as
// with psql -c, are not listed as valued, so that the value is among the Args.
var programs = map[string]*program{
	"rm": {
		synonyms: "-r=-R=--recursive -f=--force -d=--dir -v=--verbose",
		long: "--recursive --force --dir --verbose --interactive --one-file-system " +
			"--no-preserve-root --preserve-root --help --version",
	},
	"cp":    {synonyms: "-r=-R=--recursive -a=--archive " + overwriting},
	"mv":    {synonyms: overwriting},
	"ln":    {synonyms: "-s=--symbolic -f=--force"},
	"chmod": permissions,
	"chown": permissions,
	"chgrp": permissions,
	"tee":   {synonyms: "-a=--append", long: "--append --ignore-interrupts --output-error --help --version"},
	"sed":   {synonyms: "-i=--in-place"},
	"shred": {valued: "-n --iterations -s --size", synonyms: "-u=--remove -f=--force"},
	"rsync": {valued: "-e --rsh -f --filter --exclude --include --exclude-from", synonyms: "-n=--dry-run -r=--recursive -a=--archive"},
	"curl":  {synonyms: "-k=--insecure -X=--request -d=--data -o=--output -T=--upload-file"},
	"make":  {chdir: "-C --directory"},
	"psql":  {synonyms: "-c=--command -f=--file"},
	"mysql": {synonyms: "-e=--execute"},

	"truncate": {synonyms: "-s=--size"},
	"crontab":  {valued: "-u"},

	"git": git,

	"docker":         docker,
	"podman":         docker,
	"nerdctl":        docker,
	"docker-compose": compose,
	"kubectl":        kubectl,
	"oc":             kubectl,
	"helm":           {valued: "-n --namespace --kube-context --kubeconfig"},
	"aws":            {valued: "--profile --region --endpoint-url --output --query"},
	"gcloud":         {valued: "--project --account --configuration --format --region --zone"},
	"az":             {valued: "--subscription -o --output --query"},
	"gh":             {valued: "-R --repo"},
	"systemctl":      {valued: "-H --host -M --machine"},
	"pulumi":         {valued: "-C --cwd -s --stack"},

	"terraform":  terraform,
	"tofu":       terraform,
	"terragrunt": terraform,
	"go":         {wholeWords: true, chdir: "-C"},
	"java":       singleDash,
	"openssl":    singleDash,
	"ffmpeg":     singleDash,
	"sqlite3":    singleDash,
	"xcodebuild": singleDash,

	"Remove-Item": singleDash,

	"npm":    {valued: "-w --workspace --registry", chdir: "--prefix", keepsValued: true, subcommands: packageRunners},
	"pnpm":   {valued: "-F --filter", chdir: "-C --dir", keepsValued: true, subcommands: packageRunners},
	"yarn":   {chdir: "--cwd", subcommands: packageRunners},
	"bundle": {subcommands: map[string]*program{"exec": launcher}},
	"poetry": {chdir: "-C --directory", subcommands: map[string]*program{"run": launcher}},
	"pipenv": {subcommands: map[string]*program{"run": launcher}},
	"uv":     {chdir: "--directory", subcommands: map[string]*program{"run": uvRun}},
}

const overwriting = "-f=--force -n=--no-clobber -i=--interactive"

var (
	singleDash = &program{wholeWords: true}
	terraform  = &program{wholeWords: true, chdir: "-chdir", synonyms: "-auto-approve=--auto-approve -destroy=--destroy"}

	permissions = &program{
		synonyms: "-R=--recursive",
		long: "--recursive --reference --changes --silent --quiet --verbose --from --dereference " +
			"--no-dereference --no-preserve-root --preserve-root --help --version",
	}

	packageRunners = map[string]*program{"exec": npx, "dlx": npx}
)

var git = &program{
	valued: "-c --git-dir --work-tree --namespace --config-env",
	chdir:  "-C",
	subcommands: map[string]*program{
		"push": {
			valued:   "-o --push-option --repo --receive-pack --exec",
			synonyms: "-f=--force -d=--delete -n=--dry-run -u=--set-upstream",
			long: "--all --atomic --branches --delete --dry-run --exec --follow-tags --force --force-if-includes " +
				"--force-with-lease --ipv4 --ipv6 --mirror --no-verify --no-verbose --porcelain --progress --prune " +
				"--push-option --quiet --receive-pack --recurse-submodules --repo --set-upstream --signed " +
				"--tags --thin --verbose --verify",
		},
		"reset": {
			long: "--hard --soft --mixed --merge --keep --patch --quiet --refresh --recurse-submodules " +
				"--intent-to-add --pathspec-from-file --pathspec-file-nul",
		},
		"clean": {
			valued:   "-e --exclude",
			synonyms: "-f=--force -n=--dry-run -i=--interactive",
			long:     "--force --dry-run --interactive --exclude --quiet",
		},
		"commit":   {valued: "-m --message -F --file", synonyms: "-n=--no-verify -a=--all -m=--message"},
		"branch":   {synonyms: "-d=--delete -f=--force -m=--move -D>-d>--delete>-f>--force -M>-m>--move>-f>--force"},
		"checkout": {valued: "-b -B", synonyms: "-f=--force"},
		"switch":   {synonyms: "-f=--force=--discard-changes"},
		"restore":  {valued: "-s --source", synonyms: "-S=--staged -W=--worktree -s=--source"},
		"add":      {synonyms: "-A=--all -f=--force"},
		"rm":       {synonyms: "-f=--force -n=--dry-run"},
		"tag":      {valued: "-m --message", synonyms: "-d=--delete -f=--force"},
		"worktree": {synonyms: "-f=--force"},
	},
}

const containerOptions = "-e --env --env-file -u --user"

var (
	docker = &program{
		valued: "-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey",
		subcommands: map[string]*program{
			"exec": containerExec, "run": containerRun, "compose": compose,
			"rm": removal, "rmi": removal, "system": removal, "volume": removal, "image": removal,
			"container": {subcommands: map[string]*program{
				"exec": containerExec, "run": containerRun, "rm": removal, "prune": removal,
			}},
		},
	}
	compose = &program{
		valued: "-f --file -p --project-name --profile --env-file --project-directory",
		subcommands: map[string]*program{
			"exec": containerExec, "run": containerRun, "rm": removal,
			"down": {synonyms: "-v=--volumes"},
		},
	}
	removal = &program{synonyms: "-f=--force -a=--all -v=--volumes"}

	containerExec = &program{
		runs: runsWords, ownOperands: 1, elsewhere: true, chdir: "-w --workdir",
		valued: containerOptions + " --detach-keys --index",
	}
	containerRun = &program{
		runs: runsWords, ownOperands: 1, elsewhere: true, chdir: "-w --workdir",
		valued: containerOptions + " -v --volume --mount -p --publish --name --network --net --entrypoint " +
			"--platform -l --label -m --memory --cpus --gpus -h --hostname --restart --pull --add-host " +
			"--cap-add --cap-drop --device --tmpfs --security-opt --shm-size --ulimit --pid --ipc --volumes-from",
	}
)

const kubectlOptions = "-n --namespace --context --cluster --kubeconfig --user -s --server --token --as " +
	"--request-timeout -v -o --output -l --selector"

var kubectl = &program{
	valued: kubectlOptions, keepsValued: true,
	synonyms: "-n=--namespace -A=--all-namespaces -l=--selector",
	subcommands: map[string]*program{
		"exec": {
			runs: runsWords, ownOperands: 1, elsewhere: true,
			valued: kubectlOptions + " -c --container", synonyms: "-n=--namespace",
		},
	},
}

// wrappers are the commands whose job is to run another.
var wrappers = map[string]*program{
	"sh": posixShell, "bash": posixShell, "zsh": posixShell, "dash": posixShell,
	"ksh": posixShell, "ash": posixShell, "fish": posixShell,

	"powershell": powerShell, "pwsh": powerShell,

	"nohup": launcher, "setsid": launcher, "busybox": launcher, "unbuffer": launcher,
	"npx": npx, "bunx": npx, "pnpx": npx, "uvx": uvRun,

	"sudo": {
		runs: runsWords, chdir: "-D --chdir", inert: "-l --list -e --edit", shellFlags: "-s --shell -i --login",
		valued: "-u --user -g --group -h --host -p --prompt -C --close-from -R --chroot " +
			"-r --role -t --type -T --command-timeout -U --other-user",
	},
	"doas":    {runs: runsWords, valued: "-u -C", shellFlags: "-s"},
	"su":      {runs: runsOption, valued: "-s --shell -g --group", script: "-c --command"},
	"env":     {runs: runsWords, valued: "-u --unset", chdir: "-C --chdir", script: "-S --split-string"},
	"nice":    {runs: runsWords, valued: "-n --adjustment"},
	"ionice":  {runs: runsWords, valued: "-c --class -n --classdata"},
	"time":    {runs: runsWords, valued: "-f --format -o --output"},
	"timeout": {runs: runsWords, ownOperands: 1, valued: "-s --signal -k --kill-after"},
	"stdbuf":  {runs: runsWords, valued: "-i --input -o --output -e --error"},
	"strace":  {runs: runsWords, valued: "-e -o -p -s -u"},
	"sshpass": {runs: runsWords, valued: "-p -f -d -P"},
	"chroot":  {runs: runsWords, ownOperands: 1, valued: "--userspec --groups"},
	"flock":   {runs: runsWords, ownOperands: 1, valued: "-w --timeout -E", script: "-c --command"},
	"exec":    {runs: runsWords, valued: "-a"},
	"command": {runs: runsWords, sameShell: true, inert: "-v -V"},
	"builtin": {runs: runsWords, sameShell: true},
	"eval":    {runs: runsJoined, sameShell: true},
	"watch":   {runs: runsJoined, valued: "-n --interval"},
	"trap":    {runs: runsFirst},
	"find":    {runs: runsActions},
	"ssh": {
		runs: runsJoined, ownOperands: 1, login: true, elsewhere: true,
		valued: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w",
	},
	"xargs": {
		runs:   runsItems,
		valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars",
	},
}

var (
	posixShell = &program{runs: runsShell, valued: "-o +o -O +O --rcfile --init-file", inert: "-n"}
	powerShell = &program{runs: runsJoined, wholeWords: true, valued: "-ExecutionPolicy -EncodedCommand -File"}
	launcher   = &program{runs: runsWords}
	npx        = &program{runs: runsWords, valued: "-p --package", script: "-c --call"}
	uvRun      = &program{runs: runsWords, valued: "-p --python --with --from --project --extra --group", chdir: "--directory"}
)
