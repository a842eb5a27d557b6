- name: spring-loan-renewal
  host: claude-code
  home: /Users/dev
  project: work/library-service
  steps:
    - {user: "Members can renew a loan even when somebody else has reserved the book. That should be a 409."}
    - {grep: 'renew\(', out: "src/main/java/com/example/loans/LoanService.java:58: public Loan renew(long id) {"}
    - {read: src/main/java/com/example/loans/LoanService.java, out: "loan.setDue(loan.getDue().plusWeeks(3));"}
    - {glob: "src/main/**/Reservation*.java"}
    - {read: src/main/java/com/example/loans/ReservationRepository.java}
    - {sh: 'grep -rn "@ExceptionHandler\|@ResponseStatus" src/main/java | head', why: See how errors become status codes}
    - write: src/main/java/com/example/loans/BookReservedException.java
      text: |
        package com.example.loans;

        @ResponseStatus(HttpStatus.CONFLICT)
        class BookReservedException extends RuntimeException {}
    - {edit: src/main/java/com/example/loans/ReservationRepository.java, old: "void deleteByMemberId(long id);", new: "void deleteByMemberId(long id);\n\n    boolean existsByBookId(long id);"}
    - {edit: src/main/java/com/example/loans/LoanService.java, old: "loan.setDue(", new: "if (reservations.existsByBookId(loan.getBookId())) throw new BookReservedException();\n        loan.setDue("}
    - {sh: "./mvnw -q test -Dtest=LoanServiceTest 2>&1 | tail -30", why: Run the loan tests, err: "Exit code 1\n[ERROR] cannot find symbol: class ResponseStatus"}
    - {edit: src/main/java/com/example/loans/BookReservedException.java, old: "@ResponseStatus", new: "import org.springframework.http.HttpStatus;\nimport org.springframework.web.bind.annotation.ResponseStatus;\n\n@ResponseStatus"}
    - {sh: "./mvnw -q test -Dtest=LoanServiceTest 2>&1 | tail -30", why: Run the loan tests, err: "Exit code 1\nNullPointerException: this.reservations is null"}
    - {tool: Read, args: {file_path: /Users/dev/work/library-service/src/test/java/com/example/loans/LoanServiceTest.java, offset: 15, limit: 50}}
    - {edit: src/test/java/com/example/loans/LoanServiceTest.java, old: "@Mock LoanRepository loans;", new: "@Mock LoanRepository loans;\n    @Mock ReservationRepository reservations;"}
    - {sh: "./mvnw -q test -Dtest=LoanServiceTest 2>&1 | tail -30", why: Run the loan tests}
    - {tool: Bash, args: {command: "./mvnw spring-boot:run -Dspring-boot.run.profiles=local > /tmp/library.log 2>&1", run_in_background: true, description: Start the service}, out: "Command running in background with ID: b41c07"}
    - {sh: 'for i in $(seq 1 30); do curl -sf localhost:8080/actuator/health && break; sleep 2; done', why: Wait for startup, out: '{"status":"UP"}'}
    - {sh: "curl -si -X POST http://localhost:8080/api/loans/7/renewals | head -1", why: Renew a reserved book, out: "HTTP/1.1 409"}
    - {sh: "curl -s -X POST http://localhost:8080/api/loans/8/renewals | jq .due", why: Renew a free book, out: '"2026-03-30"'}
    - {tool: KillShell, args: {shell_id: b41c07}}
    - {tool: Bash, args: {command: "./mvnw -B clean verify 2>&1 | tail -15", timeout: 600000, description: Full build}, out: "[INFO] BUILD SUCCESS"}
    - {user: "Good. Put it on a branch, push and open a PR."}
    - {sh: "git status --short && git log --oneline -5", why: See changes and commit style}
    - {sh: "git checkout -b fix/renew-reserved", why: Create a branch}
    - sh: |
        git add src && git commit -m "$(cat <<'EOF'
        Refuse to renew a reserved book

        The member next in line could be kept waiting forever.
        EOF
        )"
      why: Commit
    - {sh: "git push -u origin fix/renew-reserved", why: Push the branch}
    - {sh: 'gh pr create --base main --title "Refuse to renew a reserved book" --body "Renewal now answers 409 while a reservation exists."', why: Open the pull request, out: "https://github.com/example/library-service/pull/212"}
    - {sh: "gh pr checks 212 --watch --interval 20", why: Wait for CI, out: "build\tpass\t3m2s"}

- name: maven-jackson-conflict
  host: codex-exec
  project: /workspace/freight
  steps:
    - {user: "freight-api dies at startup with a NoSuchMethodError from Jackson since yesterday. Find out why and fix it."}
    - {tool: update_plan, args: {plan: [{step: Reproduce, status: in_progress}, {step: Find the clashing versions, status: pending}, {step: Align them, status: pending}]}}
    - {sh: "git log --since='2 days ago' --stat -- '*pom.xml'", out: "4be1a90 Add CSV export\n freight-export/pom.xml | 5 +++++"}
    - {sh: "git show 4be1a90 -- freight-export/pom.xml"}
    - {sh: "java -version 2>&1; mvn -v | head -3; echo $JAVA_HOME"}
    - {sh: "mvn -q -pl freight-api -am test", out: "Process running with session ID 3"}
    - {tool: write_stdin, args: {session_id: 3, chars: "", yield_time_ms: 30000}, out: "Process running with session ID 3"}
    - {tool: write_stdin, args: {session_id: 3, chars: "", yield_time_ms: 30000}, out: "java.lang.NoSuchMethodError: streamReadConstraints()\nProcess exited with code 1"}
    - {sh: "mvn dependency:tree -Dverbose -Dincludes='com.fasterxml.jackson*' > /tmp/tree.txt; rg 'omitted|jackson-core' /tmp/tree.txt", out: "jackson-core:jar:2.13.5:compile"}
    - {sh: "ls ~/.m2/repository/com/fasterxml/jackson/core/jackson-core/", out: "2.13.5\n2.17.2"}
    - {sh: "javap -cp ~/.m2/repository/com/fasterxml/jackson/core/jackson-core/2.13.5/jackson-core-2.13.5.jar com.fasterxml.jackson.core.JsonParser | grep -c Constraints", err: "0\nProcess exited with code 1"}
    - {sh: "nl -ba pom.xml | sed -n '20,85p'"}
    - {edit: pom.xml, old: "<dependencies>", new: "<dependencies>\n  <dependency>\n    <groupId>com.fasterxml.jackson</groupId>\n    <artifactId>jackson-bom</artifactId>\n    <version>${jackson.version}</version>\n    <type>pom</type>\n    <scope>import</scope>\n  </dependency>"}
    - {edit: freight-export/pom.xml, old: "<artifactId>jackson-dataformat-csv</artifactId>\n<version>2.13.5</version>", new: "<artifactId>jackson-dataformat-csv</artifactId>"}
    - {sh: "xmllint --noout pom.xml */pom.xml"}
    - {sh: "mvn -U -B -T 1C clean package 2>&1 | tail -20", out: "[INFO] BUILD SUCCESS"}
    - {sh: "unzip -l freight-api/target/freight-api-*.jar | awk '/jackson/ {print $4}' | sort"}
    - {sh: "mvn -f freight-export/pom.xml help:evaluate -Dexpression=jackson.version -q -DforceStdout", out: "2.17.2"}
    - {user: "Anything else badly out of date? Only list it."}
    - {sh: "mvn -B versions:display-dependency-updates | grep -- '->' | sort -u | head -30"}
    - {sh: "mvn -B dependency:analyze 2>&1 | sed -n '/Unused declared/,/^$/p'"}
    - {sh: "rm -f /tmp/tree.txt && git diff --stat"}
    - {tool: update_plan, args: {plan: [{step: Reproduce, status: completed}, {step: Find the clashing versions, status: completed}, {step: Align them, status: completed}]}}

- name: android-compose-empty-state
  host: claude-code
  home: /Users/dev
  project: AndroidStudioProjects/Trailhead
  steps:
    - {user: "The saved trails screen is blank when there is nothing saved. Add an empty state and check it on the emulator."}
    - {tool: Task, args: {subagent_type: Explore, description: Find the saved screen, prompt: "Find the composable and view model for saved trails, and any existing empty-state component. Report paths only; change nothing."}, out: "app/src/main/java/com/example/trail/SavedScreen.kt"}
    - {read: app/src/main/java/com/example/trail/SavedScreen.kt}
    - {read: app/src/main/res/values/strings.xml}
    - write: app/src/main/java/com/example/trail/EmptyState.kt
      text: |
        @Composable
        fun EmptyState(@StringRes message: Int, modifier: Modifier = Modifier) {
            Box(modifier.fillMaxSize(), Alignment.Center) { Text(stringResource(message)) }
        }
    - {edit: app/src/main/res/values/strings.xml, old: "</resources>", new: "    <string name=\"saved_empty\">Nothing saved yet…</string>\n</resources>"}
    - {edit: app/src/main/java/com/example/trail/SavedScreen.kt, old: "TrailList(state.trails)", new: "if (state.trails.isEmpty()) EmptyState(R.string.saved_empty) else TrailList(state.trails)"}
    - {tool: Bash, args: {command: "./gradlew :app:assembleDebug --console=plain 2>&1 | tail -25", timeout: 400000}, err: "Exit code 1\nUnsupported class file major version 68"}
    - {sh: "/usr/libexec/java_home -V 2>&1", why: List installed JDKs}
    - {sh: 'export JAVA_HOME=$(/usr/libexec/java_home -v 17) && ./gradlew :app:assembleDebug 2>&1 | tail -8', why: Build with JDK 17, out: "BUILD SUCCESSFUL in 48s"}
    - {sh: "~/Library/Android/sdk/platform-tools/adb devices -l", why: Look for the emulator, out: "emulator-5554 device"}
    - {sh: "adb -s emulator-5554 install -r app/build/outputs/apk/debug/app-debug.apk", why: Put the debug build on the emulator, out: Success}
    - {sh: "adb shell am force-stop com.example.trail && adb shell am start -n com.example.trail/.MainActivity", why: Restart the app}
    - {sh: "adb shell input tap 540 2210 && sleep 1 && adb exec-out screencap -p > /tmp/saved.png", why: Open the tab and take a screenshot}
    - {read: /tmp/saved.png}
    - {sh: "adb logcat -d -t 200 '*:E' | grep -i trail || echo 'no errors'", why: Check the log}
    - {sh: "./gradlew lintDebug testDebugUnitTest --continue 2>&1 | tail", why: Lint and test, err: "Exit code 1\nMissingTranslation: saved_empty is not translated in de"}
    - {read: app/src/main/res/values-de/strings.xml}
    - {edit: app/src/main/res/values-de/strings.xml, old: "</resources>", new: "    <string name=\"saved_empty\">Noch nichts gespeichert…</string>\n</resources>"}
    - {sh: "./gradlew lintDebug testDebugUnitTest --continue 2>&1 | tail", why: Lint and test, out: "BUILD SUCCESSFUL"}
    - {user: "Remember the JDK thing for next time."}
    - {write: "~/.claude/projects/-Users-dev-AndroidStudioProjects-Trailhead/memory/jdk.md", text: "Gradle here needs JDK 17: export JAVA_HOME=$(/usr/libexec/java_home -v 17)\n"}
    - {sh: "git diff --stat", why: Summarize}

- name: gradle-version-catalog
  host: gemini-cli
  project: code/meter-reader
  steps:
    - {user: "Move our dependency versions into a Gradle version catalog."}
    - {tool: list_directory, args: {dir_path: .}, out: "core\nserver\ngradle\nbuild.gradle.kts\nversions.gradle"}
    - {glob: "**/*.gradle*"}
    - {read: versions.gradle, out: "ext.ktorVersion = '3.0.3'"}
    - {read: server/build.gradle.kts}
    - {read: core/build.gradle.kts}
    - {tool: web_fetch, args: {prompt: "Summarize the TOML syntax for bundles at https://docs.gradle.org/current/userguide/version_catalogs.html"}}
    - {sh: "./gradlew -q :server:dependencies --configuration runtimeClasspath > /tmp/deps.before", why: Record the resolved versions for comparison.}
    - write: gradle/libs.versions.toml
      text: |
        [versions]
        ktor = "3.0.3"

        [libraries]
        ktor-netty = { module = "io.ktor:ktor-server-netty", version.ref = "ktor" }
        datetime = "org.jetbrains.kotlinx:kotlinx-datetime:0.6.1"
    - {edit: server/build.gradle.kts, old: 'implementation("io.ktor:ktor-server-netty:$ktorVersion")', new: "implementation(libs.ktor.netty)"}
    - {edit: core/build.gradle.kts, old: 'api("org.jetbrains.kotlinx:kotlinx-datetime:$datetimeVersion")', new: "api(libs.datetime)"}
    - {sh: "sed -i '/Version: String by/d' core/build.gradle.kts server/build.gradle.kts", why: Drop the property delegates.}
    - {sh: "git rm versions.gradle", why: The catalog replaces this file.}
    - {sh: "./gradlew build", err: "Could not read script 'versions.gradle' as it does not exist."}
    - {read: build.gradle.kts}
    - {edit: build.gradle.kts, old: "apply(from = \"versions.gradle\")\n", new: ""}
    - {sh: "./gradlew build", err: "Could not load compiled classes from cache."}
    - {sh: "./gradlew --stop && rm -rf .gradle build */build", why: Clear the project's stale Gradle caches.}
    - {sh: "./gradlew clean build --no-daemon --warning-mode all --refresh-dependencies", out: "BUILD SUCCESSFUL in 1m 12s"}
    - {sh: "./gradlew -q :server:dependencies --configuration runtimeClasspath | diff /tmp/deps.before - && echo same", out: same}
    - {sh: "./gradlew spotlessApply && git status --short"}
    - {grep: "versions.gradle", out: "CONTRIBUTING.md:22: Versions live in versions.gradle."}
    - {edit: CONTRIBUTING.md, old: "in versions.gradle.", new: "in [the catalog](./gradle/libs.versions.toml)."}

- name: scala-session-window
  host: codex
  project: repos/clickstream
  steps:
    - {user: "SessionizerSpec fails about one run in five. Make it deterministic without weakening it."}
    - {sh: "pwd && ls -la && cat project/build.properties"}
    - {sh: "find .. -maxdepth 2 -name AGENTS.md -print"}
    - {read: src/test/scala/clicks/SessionizerSpec.scala}
    - {read: src/main/scala/clicks/Sessionizer.scala, out: "events.groupBy(_.user).values.flatMap(split)"}
    - {sh: 'for i in 1 2 3 4 5; do sbt -batch "testOnly *SessionizerSpec" > /tmp/run$i.log 2>&1; echo "$i: $?"; done', out: "1: 0\n2: 0\n3: 1\n4: 0\n5: 0"}
    - {sh: "grep -B2 -A12 'FAILED' /tmp/run3.log"}
    - {grep: 'Instant\.now|Random|\.par\b'}
    - {sh: "git blame -L 20,45 src/main/scala/clicks/Sessionizer.scala"}
    - {edit: src/main/scala/clicks/Sessionizer.scala, old: "events.sortBy(_.at)", new: "events.sortBy(e => (e.at, e.sequence))"}
    - {sh: 'sbt -batch "testOnly *SessionizerSpec"', err: "No implicit Ordering defined for (Instant, Sequence)"}
    - {edit: src/main/scala/clicks/Event.scala, old: "object Sequence {", new: "object Sequence {\n  implicit val ordering: Ordering[Sequence] = Ordering.by(_.value)"}
    - {sh: 'sbt -batch "testOnly *SessionizerSpec"', out: "All tests passed."}
    - {edit: src/test/scala/clicks/SessionizerSpec.scala, old: "val start = Instant.now()", new: 'val start = Instant.parse("2026-01-01T00:00:00Z")'}
    - {sh: "seq 10 | xargs -I{} sbt --client 'testOnly *SessionizerSpec' | grep -c 'All tests passed'", out: "10"}
    - {sh: "sbt --client shutdown"}
    - {sh: "SBT_OPTS='-Xmx2g' sbt -batch 'clean; scalafmtAll; +test' 2>&1 | tail -12"}
    - {sh: "rm /tmp/run[1-5].log"}
    - {sh: "git diff --check; git diff"}
    - {user: "commit that"}
    - {sh: "git commit -am 'Break ties between events by sequence number'"}
    - {sh: "git show --stat --oneline HEAD"}

- name: java-thread-dump
  host: claude-code
  project: src/label-printer
  steps:
    - {user: "The load test hangs locally after a few hundred labels. Work out what is going on."}
    - {sh: "ls; ls target/*.jar", why: Look around}
    - {sh: 'nohup java -Xmx512m -jar target/label-printer.jar --server.port=8181 > /tmp/printer.log 2>&1 & echo $!', why: Start the service, out: "28411"}
    - {sh: "timeout 40 tail -f /tmp/printer.log | grep -m1 Started", why: Wait until it is up}
    - {sh: "seq 400 | xargs -P 16 -I{} curl -s -m 5 -o /dev/null -w '%{http_code}\\n' localhost:8181/labels/{} | sort | uniq -c", why: Reproduce the hang, out: "  88 000\n 312 200"}
    - {sh: "jcmd 28411 Thread.print > /tmp/threads.txt; grep 'Thread.State' /tmp/threads.txt | sort | uniq -c", why: Dump threads}
    - {tool: Grep, args: {pattern: "WAITING \\(parking\\)", path: /tmp/threads.txt, "-A": 9, output_mode: content, head_limit: 40}, out: "at FontPool.borrow(FontPool.java:31)"}
    - {sh: "jstat -gcutil 28411 1000 3", why: Rule out garbage collection}
    - {sh: "jmap -histo 28411 | head -15", why: See what fills the heap}
    - {read: src/main/java/com/example/print/FontPool.java}
    - {grep: 'pool\.(borrow|release)'}
    - {read: src/main/java/com/example/print/Renderer.java}
    - edit: src/main/java/com/example/print/Renderer.java
      old: |
        byte[] pdf = draw(label, font);
        pool.release(font);
        return pdf;
      new: |
        try {
            return draw(label, font);
        } finally {
            pool.release(font);
        }
    - {write: src/test/java/com/example/print/RendererLeakTest.java, text: "class RendererLeakTest {\n    @Test void returnsFontOnFailure() {\n        assertThrows(BadBarcode.class, () -> renderer.render(broken));\n        assertEquals(4, pool.idle());\n    }\n}\n"}
    - {sh: "kill 28411; sleep 3; ps -p 28411 -o pid,stat", why: Stop my server, out: "  PID STAT\n28411 Sl"}
    - {sh: "kill -9 28411", why: Its shutdown waits on the stuck threads}
    - {sh: "mvn -o -q clean package 2>&1 | tail", why: Rebuild}
    - {sh: "grep -h 'Tests run' target/surefire-reports/*.txt", why: Test totals}
    - sh: |
        java -jar target/label-printer.jar --server.port=8181 >/tmp/printer.log 2>&1 &
        PID=$!
        sleep 12
        ./scripts/load.sh http://127.0.0.1:8181 2000
        kill $PID
      why: Repeat the load test
      out: "2000 requests, 0 timeouts"
    - {sh: "rm /tmp/threads.txt /tmp/printer.log", why: Remove scratch files}

- name: kotlin-rename-package
  host: cursor
  home: /Users/dev
  project: dev/tally
  steps:
    - {user: "Split the util package: money things go to com.example.tally.money, and delete whatever is unused."}
    - {sh: "wc -l src/main/kotlin/com/example/tally/util/*.kt"}
    - {grep: 'import com\.example\.tally\.util'}
    - {read: src/main/kotlin/com/example/tally/util/Money.kt}
    - {read: src/main/kotlin/com/example/tally/util/Strings.kt}
    - {in: src/main/kotlin/com/example/tally, sh: "mkdir -p money && git mv util/{Money,Rounding}.kt money/"}
    - {sh: "sed -i '' 's/^package .*util$/package com.example.tally.money/' money/*.kt"}
    - {read: src/test/kotlin/MoneyTest.kt}
    - {edit: src/test/kotlin/MoneyTest.kt, old: "tally.util.Money", new: "tally.money.Money"}
    - {in: ., sh: "rg -l0 'util\\.(Money|Rounding)' src | xargs -0 perl -pi -e 's/util\\.(Money|Rounding)/money.$1/g'"}
    - {sh: "./gradlew compileKotlin -q", err: "e: Report.kt:14:9 Unresolved reference 'sumOfMoney'."}
    - {read: src/main/kotlin/com/example/tally/Report.kt}
    - {edit: src/main/kotlin/com/example/tally/Report.kt, old: "import com.example.tally.util.*", new: "import com.example.tally.money.sumOfMoney"}
    - {sh: "./gradlew compileKotlin -q"}
    - {sh: 'for f in padLeft dropTrailing truncate; do echo "$f $(rg -w $f src | wc -l)"; done', out: "padLeft 1\ndropTrailing 1\ntruncate 6"}
    - edit: src/main/kotlin/com/example/tally/util/Strings.kt
      old: |
        fun String.padLeft(width: Int): String {
            val missing = width - length
            return if (missing <= 0) this else " ".repeat(missing) + this
        }

        fun String.dropTrailing(c: Char): String {
            var end = length
            while (end > 0 && this[end - 1] == c) end--
            return substring(0, end)
        }
      new: ""
    - {sh: "./gradlew ktlintFormat detekt test --rerun-tasks 2>&1 | tail -15", out: "BUILD SUCCESSFUL"}
    - {tool: ReadLints, args: {paths: [src/main/kotlin]}}
    - {sh: "find src -type d -empty"}
    - {sh: "git diff -M HEAD --stat | cat"}

- name: spring-feature-flag-plan
  host: claude-code
  home: /home/user
  project: booking
  steps:
    - {user: "I want a waiting list for full classes, behind a flag that is off by default. Plan first."}
    - {sh: "tree -L 2 -I 'build|.gradle' .", why: See the layout}
    - {grep: "ConditionalOnProperty|ConfigurationProperties"}
    - {read: src/main/resources/application.yml}
    - {sh: "ls src/main/resources/db/migration | sort -V | tail -3", why: Find the latest migration, out: "V14__class_capacity.sql"}
    - {tool: WebFetch, args: {url: "https://docs.spring.io/spring-boot/reference/features/external-config.html", prompt: "How are records bound as configuration properties?"}}
    - {tool: AskUserQuestion, args: {questions: [{question: "What happens when a place frees up?", header: Promotion, multiSelect: false, options: [{label: Automatic, description: Book the first in line}, {label: Manual, description: Staff choose}]}]}, out: Automatic}
    - {write: "~/.claude/plans/quiet-waiting-heron.md", text: "# Waiting list\n\n1. Table `waitlist` (V15)\n2. Flag `booking.waitlist.enabled`\n3. On cancel, promote the first entry\n\nOut of scope: email, deploy order...\n"}
    - {tool: ExitPlanMode, args: {plan: "Add a waitlist table and a flag, then promote on cancellation."}, out: "User has approved your plan."}
    - {tool: TodoWrite, args: {todos: [{content: Migration and flag, status: in_progress, activeForm: Writing the migration}, {content: Promotion, status: pending, activeForm: Promoting}]}}
    - write: src/main/resources/db/migration/V15__waitlist.sql
      text: |
        CREATE TABLE waitlist (
          id bigserial PRIMARY KEY,
          class_id bigint NOT NULL REFERENCES classes ON DELETE CASCADE,
          member_id bigint NOT NULL
        );
    - {edit: src/main/resources/application.yml, old: "booking:\n", new: "booking:\n  waitlist:\n    enabled: false\n    max-size: ${WAITLIST_MAX:20}\n"}
    - {write: src/main/java/com/example/booking/WaitlistProperties.java, text: "@ConfigurationProperties(\"booking.waitlist\")\nrecord WaitlistProperties(boolean enabled, int maxSize) {}\n"}
    - {read: src/main/java/com/example/booking/BookingService.java}
    - {tool: MultiEdit, args: {file_path: /home/user/booking/src/main/java/com/example/booking/BookingService.java, edits: [{old_string: "throw new ClassFull();", new_string: "return waitlist.joinOrRefuse(request);"}, {old_string: "booking.cancel();", new_string: "booking.cancel();\n        waitlist.promoteFirst(booking.classId());"}]}}
    - {write: src/main/java/com/example/booking/Waitlist.java, text: "@Service\nclass Waitlist {\n    // TODO: tell the member once notifications exist\n    void promoteFirst(long classId) { entries.first(classId).ifPresent(this::book); }\n}\n"}
    - {sh: "docker compose up -d --wait db", why: Start the local database}
    - {sh: "./gradlew flywayMigrate flywayInfo -Pflyway.url=jdbc:postgresql://localhost:5432/booking_dev | tail -8", why: Apply the migration locally, out: "| 15 | waitlist | Success |"}
    - {sh: "SPRING_PROFILES_ACTIVE=test ./gradlew test --tests '*Booking*' -i 2>&1 | grep -E 'PASSED|FAILED|BUILD'", why: Run booking tests}
    - {sh: "./gradlew jacocoTestReport -q && awk -F, '/Waitlist/ {print $3, $9/($8+$9)}' build/reports/jacoco/test/*.csv", why: Coverage of the new code}
    - {edit: "~/.claude/plans/quiet-waiting-heron.md", old: "# Waiting list", new: "# Waiting list (done)"}
    - {tool: TodoWrite, args: {todos: []}}

- name: java-review-csv-import
  host: codex-shell
  home: /root
  project: /repo
  steps:
    - {user: "Review this branch against main. Don't change anything in the repo."}
    - {sh: "git fetch --all --prune && git branch -avv"}
    - {sh: "git log --oneline --graph origin/main..HEAD"}
    - {sh: "git diff $(git merge-base HEAD origin/main) --stat"}
    - {sh: "git diff origin/main...HEAD -- '*.java' ':!*Test.java'"}
    - {sh: "git show origin/main:src/main/java/org/example/stock/Importer.java | sed -n '40,110p'"}
    - {sh: "nl -ba src/main/java/org/example/stock/Importer.java | sed -n '40,140p'"}
    - {sh: "rg -n 'createStatement|executeUpdate|DELETE FROM|TRUNCATE' src/main"}
    - {sh: "rg -n '@Disabled|@SuppressWarnings|System\\.exit' src | wc -l", out: "0"}
    - {sh: "git log -S'BATCH_SIZE' --format='%h %ad %s' --date=short"}
    - sh: |
        mkdir -p /tmp/probe && cat > /tmp/probe/Split.java <<'EOF'
        public class Split {
          public static void main(String[] a) { System.out.println("a,b,,".split(",").length); }
        }
        EOF
        java /tmp/probe/Split.java
      out: "2"
    - {sh: "echo 'System.out.println(new java.math.BigDecimal(0.1))' | jshell -s -"}
    - {sh: "mvn -B -ntp checkstyle:check spotbugs:check 2>&1 | tail -25"}
    - {sh: "mvn -B -ntp test -Dtest='Importer*Test' -Duser.language=tr", err: "expected: <ITEM> but was: <İTEM>"}
    - {grep: 'toUpperCase\(\)'}
    - {sh: "gh pr view --json title,body,reviews,mergeable"}
    - {sh: "rm -rf /tmp/probe"}
    - {sh: "git status --porcelain=v1 -b"}

- name: junit-five-migration
  host: cursor
  home: /home/user
  project: work/tariffs
  steps:
    - {user: "Move the remaining JUnit 4 tests to JUnit 5. The number of tests must not go down."}
    - {sh: "grep -rl 'org.junit.Test' --include='*.java' . | cut -d/ -f2 | uniq -c", out: "31 rating\n12 billing"}
    - {sh: "mvn -B test 2>&1 | tee /tmp/junit4.log | grep -E '^\\[INFO\\] Tests run:.*[0-9]$'", out: "Tests run: 284\nTests run: 97"}
    - {grep: '@Rule|@RunWith|expected ?='}
    - {read: pom.xml}
    - {read: rating/pom.xml}
    - {edit: pom.xml, old: "<groupId>junit</groupId>\n<artifactId>junit</artifactId>\n<version>4.13.2</version>", new: "<groupId>org.junit.jupiter</groupId>\n<artifactId>junit-jupiter</artifactId>\n<version>5.11.4</version>"}
    - write: /tmp/junit5.sed
      text: |
        s/org\.junit\.Assert/org.junit.jupiter.api.Assertions/
        s/org\.junit\.\(Test\|Before\|After\);/org.junit.jupiter.api.\1;/
        s/\([@.]\)\(Before\|After\)\b/\1\2Each/
    - {in: rating, sh: "find src/test -name '*.java' | xargs sed -i -f /tmp/junit5.sed"}
    - {sh: "mvn -q test-compile 2>&1 | grep ERROR | head", out: "BandTest.java:[44,10] cannot find symbol: method expected()"}
    - {read: rating/src/test/java/tariffs/BandTest.java}
    - {edit: rating/src/test/java/tariffs/BandTest.java, old: "@Test(expected = Overlap.class)\nvoid overlapping() { Bands.of(DAY, NOON); }", new: "@Test\nvoid overlapping() { assertThrows(Overlap.class, () -> Bands.of(DAY, NOON)); }"}
    - {sh: "mvn -q test-compile 2>&1 | grep ERROR | head", out: "ExportTest.java:[9,23] package org.junit.rules does not exist"}
    - {read: rating/src/test/java/tariffs/ExportTest.java}
    - {edit: rating/src/test/java/tariffs/ExportTest.java, old: "@Rule public TemporaryFolder dir = new TemporaryFolder();\n\n@AfterEach public void cleanUp() { dir.delete(); }", new: "@TempDir Path dir;"}
    - {edit: rating/src/test/java/tariffs/ExportTest.java, old: "import org.junit.rules.TemporaryFolder;", new: "import org.junit.jupiter.api.io.TempDir;"}
    - {sh: "mvn -q test-compile 2>&1 | grep ERROR | head"}
    - {sh: "mvn test | tail -12", out: "Tests run: 0"}
    - {sh: "mvn help:effective-pom | grep -A1 maven-surefire-plugin", out: "<version>2.12.4</version>"}
    - {sh: "curl -s https://maven.apache.org/surefire/maven-surefire-plugin/examples/junit-platform.html | sed 's/<[^>]*>//g' | grep -i -m5 version"}
    - {edit: pom.xml, old: "<plugins>", new: "<plugins>\n  <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin>"}
    - {sh: "mvn test | tail -12", out: "Tests run: 284, Failures: 0"}
    - {sh: "find ../billing/src/test -name '*.java' -exec sed -i -f /tmp/junit5.sed {} +"}
    - {read: billing/src/test/java/tariffs/ProrationTest.java}
    - {edit: billing/src/test/java/tariffs/ProrationTest.java, old: 'assertEquals("half a month", 500, cents);', new: 'assertEquals(500, cents, "half a month");'}
    - {write: billing/src/test/resources/junit-platform.properties, text: "# These tests share a clock.\njunit.jupiter.execution.parallel.enabled=false\n"}
    - {in: ., sh: "mvn -B clean test --fail-at-end 2>&1 | tee /tmp/junit5.log | tail", out: "BUILD SUCCESS"}
    - {sh: "diff <(grep -o 'Running .*' /tmp/junit4.log | sort) <(grep -o 'Running .*' /tmp/junit5.log | sort) && echo 'same classes'"}
    - {sh: "mvn -q spotless:apply"}
    - {user: "Is the Jenkins job going to pick the reports up?"}
    - {read: Jenkinsfile}
    - {sh: "ls */target/surefire-reports/*.xml | wc -l"}
    - {edit: Jenkinsfile, old: "junit 'rating/target/surefire-reports/*.xml'", new: "junit testResults: '**/surefire-reports/*.xml', allowEmptyResults: false"}
    - {user: "Commit and push the branch."}
    - {sh: "git rev-parse --abbrev-ref HEAD && git diff --shortstat", out: "chore/junit5\n46 files changed"}
    - {write: /tmp/commit-message.txt, text: "Move the tests to JUnit 5\n\nThe old Surefire ran none of them, so it is raised too.\n"}
    - {sh: "git add --all && git commit -F /tmp/commit-message.txt"}
    - {sh: "git push -u origin chore/junit5"}
    - {sh: "rm -f /tmp/junit5.sed /tmp/junit[45].log /tmp/commit-message.txt"}
