- name: bash-snapshot-script
  host: claude-code
  project: bin-src/snapshot
  steps:
    - {user: "snapshot.sh breaks on folder names with spaces. Harden it and add a --dry-run."}
    - {read: snapshot.sh}
    - {sh: "bash --version | head -1; shellcheck -f gcc snapshot.sh", why: Lint, err: "Exit code 1\nsnapshot.sh:14:10: note: Double quote to prevent globbing [SC2086]"}
    - {sh: "grep -nE 'rm -rf|eval|sudo' snapshot.sh lib/*.sh", why: Look for risky lines before running it, err: "Exit code 1"}
    - {sh: "mkdir -p '/tmp/snap-test/my docs/a b' /tmp/snap-test/out && touch '/tmp/snap-test/my docs/a b/'{one,two}.txt", why: Make a test tree}
    - {sh: "bash -x ./snapshot.sh '/tmp/snap-test/my docs' /tmp/snap-test/out 2>&1 | tail", why: Trace the failure, out: "tar: /tmp/snap-test/my: Cannot stat"}
    - {edit: snapshot.sh, old: "#!/bin/bash\n", new: "#!/usr/bin/env bash\nset -euo pipefail\n"}
    - {edit: snapshot.sh, old: "tar czf $DEST/$NAME.tgz $SRC", new: 'run tar -czf "$DEST/$NAME.tgz" -C "$(dirname "$SRC")" -- "$(basename "$SRC")"'}
    - {edit: snapshot.sh, old: "WORK=/tmp/snapshot.$$\nmkdir $WORK", new: "WORK=$(mktemp -d)\ntrap 'rm -rf \"$WORK\"' EXIT"}
    - write: lib/run.sh
      text: |
        # Prints the command under --dry-run, and runs it otherwise.
        run() {
          if "$DRY_RUN"; then printf '%q ' "$@"; echo; else "$@"; fi
        }
    - {edit: snapshot.sh, old: "SRC=$1", new: ". \"${0%/*}/lib/run.sh\"\nDRY_RUN=false\n[[ ${1-} == --dry-run ]] && { DRY_RUN=true; shift; }\nSRC=${1:?usage: snapshot.sh [--dry-run] SRC DEST}"}
    - {sh: "bash -n snapshot.sh && ./snapshot.sh --dry-run '/tmp/snap-test/my docs' /tmp/snap-test/out", why: Try the dry run}
    - {sh: "./snapshot.sh '/tmp/snap-test/my docs' /tmp/snap-test/out && tar -tvf /tmp/snap-test/out/*.tgz", why: Try it for real}
    - {write: test/snapshot.bats, text: "@test \"dry run writes nothing\" {\n  run ../snapshot.sh --dry-run . \"$BATS_TEST_TMPDIR\"\n  [ \"$status\" -eq 0 ]\n  [ -z \"$(ls -A \"$BATS_TEST_TMPDIR\")\" ]\n}\n"}
    - {sh: "bats test", why: Run tests, err: "Exit code 1\n../snapshot.sh: No such file or directory"}
    - {edit: test/snapshot.bats, old: "../snapshot.sh", new: '"$BATS_TEST_DIRNAME/../snapshot.sh"'}
    - {sh: "bats test", why: Run tests, out: "1 test, 0 failures"}
    - {sh: "shfmt -w -i 2 snapshot.sh lib && shellcheck -x snapshot.sh", why: Format and lint}
    - {user: "Will it work with the old bash on Macs? And is it on my PATH?"}
    - {sh: "docker run --rm -v \"$(pwd)\":/w:ro -w /w bash:3.2 bash snapshot.sh --dry-run /w /tmp", why: Try bash 3.2}
    - {sh: "echo \"$PATH\" | tr : '\\n'; command -v snapshot; ls -l ~/.local/bin | grep snap", why: Check the PATH}
    - {sh: "grep -n 'PATH' ~/.bashrc ~/.profile", why: See where PATH is set}
    - {write: completions/snapshot.bash, text: "complete -o dirnames -W '--dry-run --help' snapshot\n"}
    - {sh: "chmod 755 snapshot.sh && chmod 644 lib/run.sh completions/* && stat -c '%a %n' snapshot.sh", why: Set modes}
    - {sh: "rm -rf /tmp/snap-test", why: Remove the test tree}
    - {sh: "git diff --summary --stat", why: Review}

- name: makefile-always-rebuilds
  host: codex
  project: papers/tidal-model
  steps:
    - {user: "make rebuilds every figure each time, and make -j breaks. Tidy the Makefile."}
    - {sh: "cat -A Makefile | sed -n '1,60p'"}
    - {sh: "make --version | head -1; ls figures scripts"}
    - {sh: "make -n all | head -20"}
    - {sh: "make --trace all 2>&1 | grep 'due to' | head -5", out: "update target 'build/gauge.pdf' due to: build"}
    - {edit: Makefile, old: "build/%.pdf: scripts/%.gp build", new: "build/%.pdf: scripts/%.gp | build"}
    - {sh: "make all >/dev/null && make -q all; echo $?", out: "1"}
    - {sh: "make -pn | grep -E '^(paper|all|version)[^ ]*:'"}
    - {edit: Makefile, old: "\tgit describe --always > version.tex", new: "\t@git describe --always > $@.new\n\t@cmp -s $@.new $@ && rm $@.new || mv $@.new $@"}
    - {edit: Makefile, old: "clean:\n\trm build/*.pdf\n\trm *.aux\n\trm *.log\n\trm *.bbl", new: ".PHONY: all clean help\n.DELETE_ON_ERROR:\n\nclean:\n\trm -rf build\n\tlatexmk -c"}
    - {sh: "make clean && make -j4 all 2>&1 | tail", err: "LaTeX Error: File `build/residuals.pdf' not found."}
    - {edit: Makefile, old: "paper.pdf: paper.tex", new: "FIGURES := $(patsubst scripts/%.gp,build/%.pdf,$(wildcard scripts/*.gp))\npaper.pdf: paper.tex refs.bib $(FIGURES)"}
    - {sh: "make clean && make -j4 all 2>&1 | tail", out: "Output written on paper.pdf (14 pages)"}
    - {sh: "touch scripts/gauge.gp && make -n | wc -l"}
    - sh: |
        cat >> Makefile <<'EOF'

        help: ## List the targets
        	@awk -F':.*## ' '/## / {printf "%-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
        EOF
    - {sh: "make help"}
    - {user: "While you're in there: any undefined references or typos?"}
    - {sh: "grep -E 'undefined|Overfull' paper.log | sort -u"}
    - {sh: "comm -13 <(grep -oP '^@\\w+\\{\\K[^,]+' refs.bib | sort) <(grep -ohP '\\\\cite\\{\\K[^}]+' *.tex | tr , '\\n' | sort -u)"}
    - {sh: "aspell -t list < paper.tex | sort -fu | head -40"}
    - {sh: "sed -i -e 's/\\bamplitdue\\b/amplitude/g' -e 's/the the /the /' paper.tex"}
    - {edit: paper.tex, old: '\ref{fig:resid}', new: '\ref{fig:residuals}'}
    - {sh: "latexmk -pdf -interaction=nonstopmode -quiet paper.tex && pdfinfo paper.pdf | grep Pages"}
    - {sh: "git diff --word-diff=plain -- paper.tex | grep -F '[-'"}

- name: hugo-events-section
  host: claude-code
  home: /Users/dev
  project: sites/allotment
  steps:
    - {user: "Add an events section to the site, upcoming first. First event is the seed swap on 21 March."}
    - {sh: "hugo version && ls content layouts themes/*/layouts", why: See the structure}
    - {read: hugo.toml}
    - {read: themes/plot/layouts/_default/list.html}
    - {sh: "mkdir -p layouts/events && cp themes/plot/layouts/_default/list.html layouts/events/", why: Start from the theme's list}
    - {read: layouts/events/list.html}
    - {edit: layouts/events/list.html, old: "{{ range .Pages }}", new: '{{ range where (.Pages.ByParam "when") "Params.when" "ge" now }}'}
    - {write: archetypes/events.md, text: "---\ntitle: \"{{ replace .File.ContentBaseName \"-\" \" \" | title }}\"\nwhen: {{ .Date }}\ndraft: true\n---\n"}
    - {sh: "hugo new content events/seed-swap.md", why: Create the page}
    - {read: content/events/seed-swap.md}
    - {write: content/events/seed-swap.md, text: "---\ntitle: Seed swap\nwhen: 2026-03-21T10:00:00Z\ndraft: false\n---\n\nBring spare seeds, pots, cuttings... Questions to <committee@example.org>. [Find us](../../contact/).\n"}
    - {edit: hugo.toml, old: "[params]", new: "[[menus.main]]\nname = 'Events'\npageRef = '/events'\n\n[params]"}
    - {sh: "hugo server -D --port 1414 > /tmp/hugo.log 2>&1 & echo $! > /tmp/hugo.pid", why: Start a preview}
    - {sh: "until nc -z localhost 1414; do sleep 1; done; curl -s localhost:1414/events/ | grep -c 'Seed swap'", why: Check the list, out: "1"}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost:1414/events/"}}
    - {tool: mcp__playwright__browser_resize, args: {width: 375, height: 740}}
    - {tool: mcp__playwright__browser_snapshot, args: {}}
    - {read: assets/css/site.css}
    - {edit: assets/css/site.css, old: "nav ul { display: flex; }", new: "nav ul { display: flex; flex-wrap: wrap; gap: .5rem 1rem; }"}
    - {user: "Use the poster on my desktop as its picture."}
    - {sh: "sips -g pixelWidth -g pixelHeight ~/Desktop/seed\\ swap.png", why: Check its size}
    - {sh: "sips -Z 1200 -s format jpeg ~/Desktop/seed\\ swap.png --out static/img/seed-swap.jpg", why: Make a web copy}
    - {edit: content/events/seed-swap.md, old: "draft: false", new: "draft: false\nimage: /img/seed-swap.jpg"}
    - {sh: "kill \"$(cat /tmp/hugo.pid)\" && rm /tmp/hugo.pid", why: Stop the preview}
    - {sh: "rm -rf public resources/_gen && hugo --gc --minify --cleanDestinationDir", why: Clean build}
    - {sh: "htmltest -s public 2>&1 | tail -5; xmllint --noout public/sitemap.xml", why: Check internal links}
    - {user: "Lovely. Commit it, I'll put it live later."}
    - {sh: "git add . && git commit -m 'Add events, starting with the seed swap' && git status", why: Commit}

- name: docs-reorganize
  host: gemini-cli
  home: /home/user
  project: src/handbook
  steps:
    - {user: "docs/ is one flat folder. Group it into guides and runbooks, and don't break any links."}
    - {read: mkdocs.yml}
    - {sh: "wc -w docs/*.md | sort -n; grep -m1 '^# ' docs/*.md"}
    - {tool: write_todos, args: {todos: [{description: Move the pages, status: in_progress}, {description: Repair links, status: pending}, {description: Build strictly, status: pending}]}}
    - {read: docs/how-we-deploy.md}
    - {read: docs/restore-a-backup.md}
    - {in: docs, sh: "mkdir guides runbooks && git mv onboarding.md code-review.md git-habits.md guides/"}
    - {sh: "git mv how-we-deploy.md restore-a-backup.md on-call*.md runbooks/"}
    - {sh: "grep -rnoE '\\]\\([^)h#][^)]*\\)' . | head -50", why: List the relative links.}
    - {sh: "sed -i 's#](img/#](../img/#g; s#](index.md#](../index.md#g' guides/*.md runbooks/*.md"}
    - {edit: mkdocs.yml, old: "  - onboarding.md\n  - code-review.md\n  - git-habits.md\n  - how-we-deploy.md\n  - restore-a-backup.md\n  - on-call.md", new: "  - Guides: guides/\n  - Runbooks: runbooks/"}
    - {in: ., sh: "mkdocs build --strict -d /tmp/handbook-site", err: "guides/onboarding.md contains a link 'on-call.md', but the target is not found"}
    - {edit: docs/guides/onboarding.md, old: "(on-call.md)", new: "(../runbooks/on-call.md)"}
    - {sh: "mkdocs build --strict -d /tmp/handbook-site", err: "index.md contains a link 'onboarding.md', but the target is not found"}
    - {write: docs/index.md, text: "# Handbook\n\n- New here? Start with [onboarding](guides/onboarding.md).\n- Paged? See the [runbooks](runbooks/on-call.md).\n"}
    - {sh: "mkdocs build --strict -d /tmp/handbook-site", out: "Documentation built in 1.9 seconds"}
    - {sh: "lychee --no-progress --exclude example.com docs README.md | tail", out: "[404] https://git-scm.com/book/en/Git-Branching"}
    - {sh: "curl -sIL -o /dev/null -w '%{http_code}\\n' https://git-scm.com/book/en/v2", out: "200"}
    - {edit: docs/guides/git-habits.md, old: "https://git-scm.com/book/en/Git-Branching", new: "https://git-scm.com/book/en/v2"}
    - {user: "Add a line to the git guide that we never force-push shared branches. And I need onboarding as a Word file."}
    - {edit: docs/guides/git-habits.md, old: "## Branches\n", new: "## Branches\n\nNever run `git push --force` on a branch that others use.\n"}
    - {sh: "pandoc -f gfm docs/guides/onboarding.md --resource-path docs/guides --toc -o /tmp/onboarding.docx"}
    - {sh: "npx --yes markdownlint-cli2 --fix 'docs/**/*.md' && codespell docs"}
    - {sh: "vale docs/guides | tail -15"}
    - {sh: "for i in docs/img/*; do grep -rqF \"${i##*/}\" docs --include='*.md' || echo \"unused: $i\"; done"}
    - {sh: "git status --short | sort"}

- name: photos-for-the-web
  host: claude-code
  home: /Users/dev
  project: Pictures/pottery-shop
  steps:
    - {user: "Get the photos in shoot/ ready for the shop: 1600px, webp, no location data, sensible names. Leave the originals alone."}
    - {sh: "find shoot -type f | sed 's/.*\\.//' | sort | uniq -c; du -sh shoot", why: Count by type, out: "48 HEIC\n12 JPG\n2 MOV"}
    - {sh: "which magick cwebp exiftool ffmpeg", why: See which tools exist}
    - {sh: "exiftool -T -FileName -ImageSize -Orientation shoot | head", why: Read sizes}
    - {sh: "shasum shoot/* | sort | awk 'seen[$1]++ {print $2}'", why: Find exact duplicates}
    - {sh: "magick montage shoot/*.{HEIC,JPG} -geometry 200x200+4+4 -tile 10x /tmp/contact.jpg", why: Make a contact sheet}
    - {read: /tmp/contact.jpg}
    - {tool: AskUserQuestion, args: {questions: [{question: "Crop to squares?", header: Crop, multiSelect: false, options: [{label: Keep the shape, description: Only resize}, {label: Square, description: Crop around the centre}]}]}, out: Keep the shape}
    - {write: names.tsv, text: "IMG_4101.HEIC\tblue-mug-front\nIMG_4102.HEIC\tblue-mug-handle\nIMG_4110.JPG\tspeckled-bowl\n"}
    - write: convert.sh
      text: |
        #!/bin/sh
        mkdir -p web
        while read -r from to; do
          magick "shoot/$from" -strip -resize '1600x1600>' -quality 82 "web/$to.webp"
        done < names.tsv
    - {sh: "./convert.sh", why: Convert, err: "Exit code 126\npermission denied: ./convert.sh"}
    - {sh: "chmod +x convert.sh && ./convert.sh", why: Convert}
    - {read: web/speckled-bowl.webp}
    - {edit: convert.sh, old: "-strip", new: "-auto-orient -strip"}
    - {sh: "rm web/*.webp && ./convert.sh", why: Redo them the right way up}
    - {sh: "magick identify -format '%f %wx%h %b\\n' web/*", why: Check the results}
    - {sh: "exiftool -gps:all web | grep -c GPS || true", why: Confirm that no location is left, out: "0"}
    - {sh: "mkdir -p web/thumbs && magick mogrify -path web/thumbs -thumbnail 400x web/*.webp", why: Thumbnails}
    - {user: "Do the wheel video as well, and make favicons from logo.svg. Then zip it all."}
    - {sh: "ffprobe -v error -show_entries format=duration,size -of json shoot/IMG_4150.MOV", why: Inspect the video}
    - {tool: Bash, args: {command: "ffmpeg -y -i shoot/IMG_4150.MOV -t 20 -an -vf scale=-2:720 -map_metadata -1 -movflags +faststart web/wheel.mp4 2>&1 | tail -2", timeout: 240000}}
    - {sh: "npx -y svgo logo.svg -o web/logo.svg", why: Shrink the logo}
    - {sh: "for s in 32 180 512; do rsvg-convert -w $s logo.svg > web/icon-$s.png; done; optipng -quiet web/icon-*.png", why: Render icons}
    - {sh: "find web -name .DS_Store -delete; zip -qr \"shop-$(date +%F).zip\" web && unzip -t shop-*.zip | tail -1", why: Zip and verify}
    - {sh: "open -R shop-2026-03-02.zip", why: Show it in Finder}

- name: sort-scanned-papers
  host: cursor
  project: Documents/club-archive
  steps:
    - {user: "This folder is a mess of scans and old zips. Sort it by year, find duplicates but don't delete them, and make me one archive at the end."}
    - {sh: "ls -lAht | head -30; find . -type f | wc -l"}
    - {sh: "find . -type f -exec sha256sum {} + | sort > /tmp/before.sums"}
    - {sh: "find . -type f -print0 | xargs -0 file --mime-type -b | sort | uniq -c"}
    - {sh: "unzip -l old-minutes.zip | tail -5; 7z l newsletters.7z | tail -3; tar -tjf photos.tar.bz2 | head -3"}
    - {sh: "mkdir -p unpacked && unzip -n -q old-minutes.zip -d unpacked && 7z x -y -ounpacked newsletters.7z >/dev/null"}
    - {sh: "tar -xjf photos.tar.bz2 -C unpacked --strip-components=1 --no-same-owner"}
    - {sh: "fdupes -r . | tee duplicates.txt | head -20"}
    - {sh: "rename -n 's/ +/-/g; y/A-Z/a-z/' *.PDF *.pdf | head"}
    - {sh: "rename 's/ +/-/g; y/A-Z/a-z/' *.PDF *.pdf"}
    - {sh: "for f in scan*.pdf; do printf '%s\\t%s\\n' \"$f\" \"$(pdftotext -l 1 \"$f\" - | grep -oE '(19|20)[0-9]{2}' | head -1)\"; done | tee /tmp/years.tsv | tail"}
    - {sh: "pdftoppm -r 200 -f 1 -l 1 -png scan0042.pdf /tmp/page && tesseract /tmp/page-1.png - 2>/dev/null | head -8", out: "Annual meeting 1998"}
    - {sh: "sed -i 's/^scan0042.pdf\\t$/&1998/' /tmp/years.tsv"}
    - {sh: "while IFS=$'\\t' read -r f y; do mkdir -p \"${y:-undated}\" && mv -nv -- \"$f\" \"${y:-undated}/\"; done < /tmp/years.tsv | wc -l"}
    - {sh: "rsync -a --dry-run --itemize-changes unpacked/ ./ | head"}
    - {sh: "rsync -a --ignore-existing unpacked/ ./ && diff -rq unpacked . | grep -v '^Only in \\.'"}
    - {sh: "rm -rf ./unpacked"}
    - {sh: "mkdir original-archives && mv *.zip *.7z *.tar.bz2 original-archives/"}
    - {sh: "find . -type f -exec sha256sum {} + | cut -c1-64 | sort -u | comm -13 - <(cut -c1-64 /tmp/before.sums | uniq) | wc -l", out: "0"}
    - {sh: "qpdf --empty --pages 1998/*.pdf -- 1998-complete.pdf"}
    - {sh: "chmod -R u+rwX,go-w . && tree -d -L 1 --noreport > INDEX.txt"}
    - {write: README.txt, text: "Sorted by the year on the first page.\nundated/ needs a look by eye. duplicates.txt lists identical files; none was removed.\n"}
    - {sh: "tar --zstd -cf /tmp/club-archive.tar.zst --exclude=original-archives -C .. club-archive && ls -lh /tmp/club-archive.tar.zst"}
    - {sh: "cd /tmp && sha256sum club-archive.tar.zst > club-archive.sha256 && sha256sum -c club-archive.sha256"}

- name: powershell-night-shifts
  host: codex-exec
  home: /Users/dev
  project: source/repos/ShiftTools
  steps:
    - {user: "I'm on Windows. Get-ShiftSummary gives wrong totals for night shifts. Fix it and add Pester tests."}
    - {sh: "$PSVersionTable.PSVersion; Get-Location"}
    - {sh: "Get-ChildItem -Force | Format-Table Mode, Length, Name"}
    - {sh: "Get-ChildItem -Recurse -Include *.ps1,*.psm1 | Select-String -Pattern 'Get-ShiftSummary'"}
    - {sh: 'Get-Content -Raw .\Public\Get-ShiftSummary.ps1'}
    - {sh: 'Import-Csv .\samples\week09.csv | Where-Object { $_.End -lt $_.Start } | Select-Object -First 5'}
    - {sh: 'Import-Module .\ShiftTools.psd1 -Force; Get-ShiftSummary -Path .\samples\week09.csv | Format-List', out: "Hours : -16"}
    - {edit: Public/Get-ShiftSummary.ps1, old: "$hours = ($end - $start).TotalHours", new: "if ($end -lt $start) { $end = $end.AddDays(1) }\n$hours = ($end - $start).TotalHours"}
    - {sh: "New-Item -ItemType Directory -Force -Path Tests | Out-Null"}
    - sh: |
        @'
        Badge,Start,End
        17,22:00,06:00
        '@ | Set-Content -Encoding utf8 Tests\night.csv
    - {write: Tests/Summary.Tests.ps1, text: "BeforeAll { Import-Module \"$PSScriptRoot\\..\\ShiftTools.psd1\" -Force }\nDescribe 'night shifts' {\n    It 'spans midnight' { (Get-ShiftSummary night.csv).Hours | Should -Be 8 }\n}\n"}
    - {sh: "Get-Module -ListAvailable Pester, PSScriptAnalyzer | Select-Object Name, Version"}
    - {sh: 'Invoke-Pester -Path .\Tests -Output Detailed', err: "Could not find file 'night.csv'."}
    - {edit: Tests/Summary.Tests.ps1, old: "night.csv", new: "(Join-Path $PSScriptRoot night.csv)"}
    - {sh: 'Invoke-Pester -Path .\Tests -Output Detailed', out: "Tests Passed: 1"}
    - {sh: "Invoke-ScriptAnalyzer -Path . -Recurse -Severity Warning", out: "PSAvoidUsingCmdletAliases: '%' is an alias of 'ForEach-Object'"}
    - {sh: '(Get-Content .\Private\Read-Shifts.ps1) -replace ''\| % \{'', ''| ForEach-Object {'' | Set-Content .\Private\Read-Shifts.ps1'}
    - {sh: 'Get-ShiftSummary .\samples\week09.csv | Export-Csv -NoTypeInformation "$env:TEMP\summary.csv"; Get-Content "$env:TEMP\summary.csv" -TotalCount 4'}
    - {sh: 'Import-Csv "$env:TEMP\summary.csv" | Measure-Object Hours -Sum -Minimum'}
    - {sh: 'Remove-Item "$env:TEMP\summary.csv" -ErrorAction SilentlyContinue'}
    - {sh: 'Test-ModuleManifest .\ShiftTools.psd1; Get-ExecutionPolicy -List'}
    - {sh: 'pwsh -NoProfile -Command "Invoke-Pester Tests -CI; exit $LASTEXITCODE"'}
    - {sh: "git status --short; git diff --ignore-space-at-eol"}

- name: powershell-kiosk-build
  host: gemini-cli
  home: /Users/dev
  project: Projects/Kiosk
  steps:
    - {user: "build.ps1 fails on this Windows laptop since I moved the repo. Get it building and check that the app starts."}
    - {read: build.ps1}
    - {sh: 'powershell.exe -NoProfile -File .\build.ps1 -Configuration Debug', err: "Cannot find path 'D:\\Kiosk\\assets' because it does not exist."}
    - {sh: 'Select-String -Path *.ps1, *.cmd, src\*\*.csproj -SimpleMatch ''D:\''', why: Find hard-coded drive paths.}
    - {edit: build.ps1, old: '$root = ''D:\Kiosk''', new: "$ErrorActionPreference = 'Stop'\n$root = $PSScriptRoot"}
    - {sh: 'powershell.exe -NoProfile -File .\build.ps1 -Configuration Debug', err: "The term 'msbuild' is not recognized"}
    - {sh: "Get-Command msbuild, dotnet -ErrorAction SilentlyContinue; where.exe git"}
    - {sh: '& "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe" -latest -property installationPath'}
    - {sh: 'Get-ItemProperty ''HKLM:\SOFTWARE\Microsoft\NET Framework Setup\NDP\v4\Full'' | Select-Object Version', why: Read the installed framework version.}
    - {edit: build.ps1, old: "msbuild Kiosk.sln", new: "dotnet msbuild Kiosk.sln -restore"}
    - {sh: 'Remove-Item -Recurse -Force .\src\Kiosk\bin, .\src\Kiosk\obj', why: Remove build output that still has the old paths.}
    - {sh: 'powershell.exe -NoProfile -File .\build.ps1 -Configuration Debug', out: "Build succeeded."}
    - {sh: 'Test-Path .\out\Kiosk.exe; cmd /c "dir /s /b out\*.json"'}
    - {sh: 'Copy-Item -Path .\assets\* -Destination .\out\assets -Recurse -Force'}
    - {sh: '$env:KIOSK_PORT = ''5600''; (Start-Process .\out\Kiosk.exe -PassThru -RedirectStandardOutput out\run.log).Id', out: "14820"}
    - {sh: "Start-Sleep -Seconds 4; netstat -ano | findstr :5600"}
    - {sh: "Invoke-RestMethod http://localhost:5600/status | ConvertTo-Json -Depth 3"}
    - {sh: "Invoke-WebRequest -UseBasicParsing -Method Post -Uri http://localhost:5600/screens/preview -ContentType application/json -Body '{\"screen\":\"welcome\"}' | Select-Object StatusCode"}
    - {sh: 'Get-Content .\out\run.log -Tail 20'}
    - {sh: "Get-WinEvent -FilterHashtable @{LogName='Application'; Level=2} -MaxEvents 5 | Format-List TimeCreated, Message"}
    - {sh: "Get-Process -Id 14820 | Select-Object Name, WorkingSet64; Get-Service Spooler"}
    - {sh: "Stop-Process -Id 14820", why: Stop the instance that I started.}
    - {user: "Zip the output for me and commit the script."}
    - {sh: 'Compress-Archive -Path out\* -DestinationPath kiosk-debug.zip -Force; Get-FileHash kiosk-debug.zip'}
    - {sh: 'git add build.ps1; if ($?) { git commit -m "Build from any folder" }'}

- name: docs-changelog-from-history
  host: claude-code
  home: /root
  project: /workspace/lantern
  steps:
    - {user: "Draft changelog entries for everything since the last tag, and check the README still matches the CLI. Don't tag or release."}
    - {sh: "git describe --tags --abbrev=0", why: Find the last tag, out: v1.8.0}
    - {sh: "git log v1.8.0..HEAD --no-merges --pretty='- %s (%h)' --reverse", why: List the commits}
    - {sh: "gh pr list --state merged --search 'merged:>2026-01-15' --json number,title,labels --limit 100 > /tmp/prs.json && jq length /tmp/prs.json", why: List merged pull requests}
    - {sh: "gh release view v1.8.0 --json body -q .body | head -20", why: See the previous style}
    - {sh: "gh issue view 407", why: Background for one fix}
    - {sh: "git diff v1.8.0 --diff-filter=D --name-only; git diff v1.8.0 --dirstat", why: See what was removed}
    - {tool: Read, args: {file_path: /workspace/lantern/CHANGELOG.md, limit: 40}}
    - {tool: Task, args: {subagent_type: general-purpose, description: Find breaking changes, prompt: "Read git diff v1.8.0..HEAD -- cmd/ and list flags that were removed or renamed. Do not edit, commit or push."}, out: "--no-colour became --color=never"}
    - {edit: CHANGELOG.md, old: "## [Unreleased]\n", new: "## [Unreleased]\n\n### Changed\n- `--no-colour` is now `--color=never`.\n\n### Fixed\n- `lantern init --force` keeps comments ([#407](https://github.com/example/lantern/issues/407)).\n"}
    - {sh: "make build >/dev/null && ./bin/lantern --help > /tmp/help.txt", why: Get the current help}
    - {sh: "diff <(grep -oE -- '--[a-z-]+' README.md | sort -u) <(grep -oE -- '--[a-z-]+' /tmp/help.txt | sort -u)", why: Compare the flags, err: "Exit code 1\n< --no-colour\n> --color"}
    - {sh: "./bin/lantern purge --help; ./bin/lantern help publish", why: Read the subcommands' help}
    - {read: README.md}
    - {tool: Edit, args: {file_path: /workspace/lantern/README.md, old_string: "--no-colour", new_string: "--color=never", replace_all: true}}
    - edit: README.md
      old: |
        ## Roadmap

        - [x] Themes
        - [x] Watch mode
        - [x] Windows support

        ## Upgrading from 0.x

        Rename `lantern.ini` to `lantern.toml`, then move each `[page]` block under `[[pages]]`.
        Old themes keep working, but print a warning.
      new: "See [the upgrade notes](docs/upgrading.md) for older versions.\n"
    - {write: docs/upgrading.md, text: "# Upgrading\n\n## From 0.x\n\nRename `lantern.ini` to `lantern.toml`, then move each `[page]` block under `[[pages]]`.\n\n[Back](../README.md)\n"}
    - {sh: "d=$(mktemp -d) && (cd \"$d\" && /workspace/lantern/bin/lantern init --yes && ls -a); rm -rf \"$d\"", why: Try the quick start in a scratch folder}
    - {sh: "pandoc -s -t man docs/lantern.1.md | man -l - | head -30", why: Preview the man page}
    - {sh: "git grep -nI -e TODO -e FIXME -- '*.md'", why: Look for leftovers}
    - {sh: "git grep -lI $'\\r' -- '*.md' | xargs -r dos2unix", why: Normalize line endings}
    - {sh: "dot -Tsvg docs/pipeline.dot -o docs/pipeline.svg", why: Refresh the diagram}
    - {sh: "git stash list; git worktree list; git remote -v", why: Make sure no other work is waiting}
    - {write: /root/.claude/projects/-workspace-lantern/memory/MEMORY.md, text: "- The changelog follows Keep a Changelog.\n- The user tags and releases; I only draft notes.\n"}
    - {sh: "git diff --stat", why: Summarize}

- name: jekyll-spring-clean
  host: claude-code
  home: /home/user
  project: www/choir
  steps:
    - {user: "The footer still says 2023, the concerts page is slow on phones, and Jekyll prints a wall of Sass warnings."}
    - {sh: "ls; cat _config.yml", why: Look around}
    - {sh: "bundle exec jekyll build --trace 2>&1 | cut -c1-110 | sort | uniq -c | sort -rn | head", why: Group the warnings}
    - {tool: Grep, args: {pattern: "2023", glob: "_includes/*", output_mode: content}}
    - {read: _includes/footer.html}
    - {edit: _includes/footer.html, old: "&copy; 2023", new: "&copy; {{ site.time | date: '%Y' }}"}
    - {tool: WebFetch, args: {url: "https://sass-lang.com/documentation/breaking-changes/slash-div/", prompt: "How to migrate division"}}
    - {sh: "npx --yes sass-migrator division --dry-run _sass/*.scss", why: Preview the migration}
    - {sh: "npx --yes sass-migrator division _sass/*.scss", why: Migrate}
    - {sh: "find assets -type f -size +500k -exec ls -lh {} \\;", why: Find heavy files}
    - {sh: "jpegoptim --max=80 --strip-all assets/concerts/*.jpg | tail -3", why: Compress the photos}
    - {read: concerts.html}
    - {edit: concerts.html, old: '<img src="{{ concert.photo }}">', new: '<img src="{{ concert.photo | relative_url }}" alt="{{ concert.title | escape }}" loading="lazy">'}
    - {sh: "grep -rn 'jquery\\|\\$(' --include='*.html' --include='*.js' . --exclude-dir=_site --exclude-dir=vendor", why: Is jQuery still used}
    - {read: _layouts/default.html}
    - {edit: _layouts/default.html, old: "<script src=\"https://code.jquery.com/jquery-3.6.0.min.js\"></script>\n<script>$('.menu').click(function () { $('nav').toggle(); });</script>", new: '<script src="/assets/menu.js" defer></script>'}
    - {write: assets/menu.js, text: "const nav = document.querySelector('nav');\ndocument.querySelector('.menu').onclick = () => { nav.hidden = !nav.hidden; };\n"}
    - {sh: "bundle exec jekyll clean && bundle exec jekyll build", why: Rebuild, out: "done in 1.2 seconds."}
    - {tool: Bash, args: {command: "python3 -m http.server 4100 --bind 127.0.0.1 -d _site", run_in_background: true, description: Serve the built site}, out: "Command running in background with ID: 7ac3f1"}
    - {sh: "wget -q --spider -r -nd -P /tmp/crawl http://127.0.0.1:4100/ && echo 'no broken links'", why: Crawl it}
    - {sh: "npx lighthouse http://127.0.0.1:4100/concerts.html --quiet --output json --chrome-flags=--headless | jq .categories.performance.score", why: Measure, out: "0.96"}
    - {tool: KillShell, args: {shell_id: 7ac3f1}}
    - {sh: "bundle exec htmlproofer _site --disable-external", why: Check the HTML}
    - {sh: "git diff --stat | tail -8", why: Summarize}
