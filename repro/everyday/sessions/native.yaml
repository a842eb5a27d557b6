- name: c-wav-segfault
  host: claude-code
  project: src/wavtrim
  steps:
    - {user: "wavtrim segfaults on ~/Downloads/interview.wav but not on other files."}
    - {sh: "file ~/Downloads/interview.wav && xxd -l 96 ~/Downloads/interview.wav", why: Look at the header}
    - {read: Makefile}
    - {sh: "make clean && make -j$(nproc) CFLAGS='-g -O0 -Wall -Wextra'", why: Debug build}
    - {sh: "./wavtrim ~/Downloads/interview.wav /tmp/out.wav", why: Reproduce, err: "Exit code 139\nSegmentation fault (core dumped)"}
    - {sh: "gdb -q -batch -ex run -ex 'bt full' --args ./wavtrim ~/Downloads/interview.wav /tmp/out.wav 2>&1 | tail -25", why: Get a backtrace, out: "#0 next_chunk at src/riff.c:47"}
    - {tool: Read, args: {file_path: /home/dev/src/wavtrim/src/riff.c, offset: 25, limit: 60}}
    - {sh: "grep -n 'le32toh' /usr/include/endian.h; man 3 fread | col -b | sed -n '/RETURN VALUE/,+8p'", why: Check the library contracts}
    - {edit: src/riff.c, old: "p += 8 + size;", new: "if (size > (size_t)(end - p) - 8)\n\t\treturn NULL;\n\tp += 8 + size + (size & 1); /* chunks are padded to even lengths */"}
    - {sh: "head -c 2048 ~/Downloads/interview.wav > tests/data/odd-list.wav", why: Keep a small sample}
    - {sh: "dd if=/dev/zero of=tests/data/zeros.wav bs=1 count=44 status=none", why: Make an all-zero header}
    - {read: tests/test_riff.c}
    - {edit: tests/test_riff.c, old: "RUN(plain_pcm);", new: "RUN(plain_pcm);\n\tEXPECT_OPENS(\"odd-list.wav\");\n\tEXPECT_REFUSED(\"zeros.wav\");"}
    - {sh: "make -B check CFLAGS='-g -fsanitize=address,undefined'", why: Test under sanitizers, err: "Exit code 2\nLeakSanitizer: 44 byte(s) leaked in 1 allocation(s)"}
    - {edit: src/riff.c, old: "return RIFF_BAD_MAGIC;", new: "{ free(buf); return RIFF_BAD_MAGIC; }"}
    - {sh: "make -B check CFLAGS='-g -fsanitize=address,undefined'", why: Test under sanitizers, out: "12 passed"}
    - {sh: "make clean all >/dev/null && valgrind -q --leak-check=full --error-exitcode=1 ./wavtrim ~/Downloads/interview.wav /tmp/out.wav", why: Check the real file}
    - {sh: "clang-format -i src/riff.c tests/test_riff.c && cppcheck --enable=all --force -q src", why: Format and analyse}
    - {sh: "make -n install PREFIX=/tmp/stage", why: Check that the install recipe still expands}
    - {sh: "rm -f core core.* /tmp/out.wav", why: Remove the core dump from my run}
    - {sh: "git status -sb", why: Review}

- name: cmake-link-error
  host: codex-exec
  project: /workspace/meshkit
  steps:
    - {user: "The shared build fails to link, the static one is fine. Fix it and add a preset for it."}
    - {sh: "cmake --version && c++ --version | head -1 && cat CMakePresets.json"}
    - {sh: "git submodule update --init --recursive"}
    - {sh: "cmake -S . -B build-shared -G Ninja -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=Release"}
    - {sh: "cmake --build build-shared -j 8", out: "[41/133] Building CXX object\nProcess running with session ID 7"}
    - {tool: write_stdin, args: {session_id: 7, chars: "", yield_time_ms: 20000}, out: "[88/133]"}
    - {tool: write_stdin, args: {session_id: 7, chars: "", yield_time_ms: 20000}, out: "[127/133]"}
    - {tool: write_stdin, args: {session_id: 7, chars: "", yield_time_ms: 20000}, out: "undefined reference to `mesh::weld(mesh::Mesh&, float)'"}
    - {sh: "nm -DC build-shared/libmeshkit.so | grep weld", err: "Process exited with code 1"}
    - {grep: "VISIBILITY|MESHKIT_API"}
    - {edit: include/meshkit/weld.hpp, old: "void weld(Mesh&, float epsilon);", new: "MESHKIT_API void weld(Mesh&, float epsilon);"}
    - {sh: "ninja -C build-shared 2>&1 | tail", out: "error: 'MESHKIT_API' does not name a type"}
    - {edit: include/meshkit/weld.hpp, old: "#pragma once", new: "#pragma once\n#include \"../meshkit/export.hpp\""}
    - {sh: "ninja -C build-shared 2>&1 | tail", out: "[9/9] Linking CXX executable meshtool"}
    - {sh: "ldd build-shared/meshtool; readelf -d build-shared/meshtool | grep -E 'RUNPATH|NEEDED'"}
    - {sh: "LD_LIBRARY_PATH=$PWD/build-shared ctest --test-dir build-shared --output-on-failure -j4", out: "100% tests passed"}
    - {sh: "jq '.configurePresets += [{name: \"shared\", inherits: \"default\", cacheVariables: {BUILD_SHARED_LIBS: true}}]' CMakePresets.json > /tmp/presets.json && mv /tmp/presets.json CMakePresets.json"}
    - {sh: "rm -rf build-shared && cmake --preset shared --fresh && cmake --build build --clean-first 2>&1 | tail -3"}
    - {sh: "ln -sf build/compile_commands.json . && clang-tidy -p build src/weld.cpp --quiet"}
    - {sh: "cmake --build build --target package && tar tzf build/meshkit-*.tar.gz | grep '\\.so'"}
    - {sh: "git diff && git submodule status"}

- name: cpp-profile-tokenizer
  host: gemini-cli
  project: dev/querylang
  steps:
    - {user: "The lexer got slower somewhere since v2.3. Measure it and get the speed back."}
    - {sh: "git tag --list 'v2.*' --sort=-v:refname | head -3; git log --oneline v2.3.0..HEAD -- src/lexer.cpp"}
    - {sh: "mkdir -p /tmp/ql-old && git archive v2.3.0 | tar -x -C /tmp/ql-old", why: Unpack the old version for a baseline.}
    - {sh: "(cd /tmp/ql-old && meson setup build --buildtype=release && meson compile -C build) > /dev/null"}
    - {sh: "meson setup --reconfigure build --buildtype=debugoptimized && meson compile -C build"}
    - {sh: "hyperfine -w 2 '/tmp/ql-old/build/qlex bench/big.ql' 'build/qlex bench/big.ql'", out: "2.9 times faster"}
    - {sh: "lscpu | grep -E 'Model name|MHz'; cat /proc/loadavg"}
    - {sh: "valgrind --tool=callgrind --callgrind-out-file=/tmp/qlex.cg build/qlex bench/small.ql && callgrind_annotate /tmp/qlex.cg | head -25", out: "41% operator new"}
    - {read: src/lexer.cpp}
    - {read: src/token.hpp}
    - {edit: src/token.hpp, old: "std::string text;", new: "std::string_view text; // points into the source"}
    - {edit: src/lexer.cpp, old: "const std::map<std::string, Kind> keywords = {{\"select\", Select}, {\"drop\", Drop}, {\"delete\", Delete}};", new: "static const std::map<std::string_view, Kind> keywords = {{\"select\", Select}, {\"drop\", Drop}, {\"delete\", Delete}};"}
    - {sh: "meson test -C build --print-errorlogs", err: "parser.cpp:88: no matching function for call to 'stod(std::string_view&)'"}
    - {tool: web_fetch, args: {prompt: "Show the signature for double from https://en.cppreference.com/w/cpp/utility/from_chars"}}
    - {tool: read_file, args: {file_path: src/parser.cpp, offset: 75, limit: 30}}
    - {edit: src/parser.cpp, old: "value = std::stod(token.text);", new: "std::from_chars(token.text.begin(), token.text.end(), value);"}
    - {sh: "meson test -C build --print-errorlogs", out: "Ok: 31"}
    - {sh: "cmp <(/tmp/ql-old/build/qlex bench/big.ql) <(build/qlex bench/big.ql) && echo identical"}
    - {sh: "/usr/bin/time -v build/qlex bench/big.ql 2>&1 >/dev/null | grep -E 'Elapsed|Maximum res'"}
    - {sh: "rm -r /tmp/ql-old /tmp/qlex.cg", why: Remove my baseline copy.}

- name: dotnet-cancellation
  host: claude-code
  home: /Users/dev
  project: source/Depot
  steps:
    - {user: "Pass CancellationToken through the stock endpoints down to EF, and add a Notes column to Bin while you're there."}
    - {sh: "dotnet --list-sdks && dotnet sln list", why: See the solution}
    - {tool: Grep, args: {pattern: 'Async\(\)', type: cs, output_mode: content, "-n": true}}
    - {read: src/Depot.Api/StockEndpoints.cs}
    - {read: src/Depot.Data/StockRepository.cs}
    - {sh: "cd src/Depot.Api && dotnet restore --force", why: Restore packages}
    - {in: src/Depot.Api, edit: src/Depot.Api/StockEndpoints.cs, old: "(IStockRepository repo) => repo.ListAsync()", new: "(IStockRepository repo, CancellationToken ct) => repo.ListAsync(ct)"}
    - {tool: Edit, args: {file_path: /Users/dev/source/Depot/src/Depot.Data/StockRepository.cs, old_string: "ListAsync()", new_string: "ListAsync(CancellationToken ct)", replace_all: false}, err: "Found 3 matches of the string to replace, but replace_all is false."}
    - {edit: src/Depot.Data/StockRepository.cs, old: "ListAsync() => db.Stock.ToListAsync();", new: "ListAsync(CancellationToken ct) => db.Stock.ToListAsync(ct);"}
    - {sh: "dotnet build ../../Depot.sln -warnaserror -v q", why: Build, err: "Exit code 1\nerror CS0535: does not implement interface member"}
    - {sh: "sed -i '' 's/ListAsync()/ListAsync(CancellationToken ct)/' ../Depot.Data/IStockRepository.cs", why: Update the interface}
    - {sh: "dotnet build ../../Depot.sln -warnaserror -v q", why: Build, out: "Build succeeded."}
    - {read: src/Depot.Data/Bin.cs}
    - {edit: src/Depot.Data/Bin.cs, old: "public int Capacity { get; set; }", new: "public int Capacity { get; set; }\n    public string? Notes { get; set; }"}
    - {sh: "dotnet tool restore && dotnet ef migrations add BinNotes --project ../Depot.Data", why: Add the migration}
    - {sh: "dotnet ef migrations script --no-build | tail -12", why: Read its SQL}
    - {sh: "dotnet ef database update --connection 'Data Source=depot-dev.db'", why: Apply to the local SQLite file, out: Done.}
    - {tool: Bash, args: {command: "ASPNETCORE_ENVIRONMENT=Development dotnet run --urls http://localhost:5087", run_in_background: true}, out: "Command running in background with ID: e90d12"}
    - {tool: BashOutput, args: {bash_id: e90d12}, out: "Building..."}
    - {tool: BashOutput, args: {bash_id: e90d12}, out: "Now listening on: http://localhost:5087"}
    - {sh: "curl -s -X PUT localhost:5087/bins/4 -H 'Content-Type: application/json' -d '{\"capacity\":40,\"notes\":\"top shelf\"}'", why: Try the new field}
    - {tool: KillShell, args: {shell_id: e90d12}}
    - {sh: "cd ../.. && dotnet format --verify-no-changes && dotnet test --logger 'console;verbosity=minimal'", why: Format check and tests, out: "Passed! Total: 142"}
    - {in: ., user: "Two separate commits please."}
    - {sh: "git add src/Depot.Data/Bin.cs src/Depot.Data/Migrations && git commit -m 'Add notes to bins'", why: First commit}
    - {sh: "git add -u && git commit -m 'Cancel stock queries when the client leaves' && git log --oneline -3", why: Second commit}

- name: dotnet-new-test-project
  host: cursor
  home: /home/user
  project: repos/Timesheets
  steps:
    - {user: "There are no tests for OvertimeCalculator. Set up xUnit and cover it."}
    - {glob: "**/*.csproj"}
    - {read: Timesheets.Core/OvertimeCalculator.cs}
    - {sh: "cat global.json Directory.Build.props 2>/dev/null"}
    - {sh: "dotnet new xunit -o Timesheets.Tests && dotnet sln add Timesheets.Tests"}
    - {sh: "cd Timesheets.Tests && dotnet add reference ../Timesheets.Core && dotnet add package Shouldly"}
    - {sh: "rm Timesheets.Tests/UnitTest1.cs"}
    - write: Timesheets.Tests/OvertimeTests.cs
      text: |
        public class OvertimeTests
        {
            [Theory, InlineData(40, 0), InlineData(45.5, 5.5)]
            public void CountsHoursOverForty(double worked, double extra) =>
                OvertimeCalculator.Extra(worked).ShouldBe(extra);
        }
    - {sh: "dotnet test", err: "error CS0122: 'OvertimeCalculator' is inaccessible due to its protection level"}
    - {read: Timesheets.Core/Timesheets.Core.csproj}
    - {edit: Timesheets.Core/Timesheets.Core.csproj, old: "</Project>", new: "  <ItemGroup><InternalsVisibleTo Include=\"Timesheets.Tests\" /></ItemGroup>\n</Project>"}
    - {sh: "dotnet test", err: "error CS0579: Duplicate 'TargetFrameworkAttribute' attribute"}
    - {sh: "dotnet clean -v q; find . -type d \\( -name bin -o -name obj \\) -prune -exec rm -rf {} +"}
    - {sh: "dotnet test", out: "Passed: 2"}
    - {sh: "dotnet test --collect:'XPlat Code Coverage' --results-directory /tmp/cov"}
    - {sh: "grep -ho 'OvertimeCalculator\"[^>]*line-rate=\"[0-9.]*' /tmp/cov/*/coverage.cobertura.xml"}
    - {edit: Timesheets.Tests/OvertimeTests.cs, old: "InlineData(40, 0),", new: "InlineData(0, 0), InlineData(40, 0), InlineData(80, 40),"}
    - {sh: "dotnet test --filter FullyQualifiedName~Overtime --nologo"}
    - {sh: "dotnet list package --vulnerable --include-transitive"}
    - {sh: "printf 'TestResults/\\n' >> .gitignore && git status --short"}

- name: swift-streak-timezone
  host: claude-code
  home: /Users/dev
  project: Developer/Habits
  steps:
    - {user: "Streaks break when the clocks change. Also the widget text is cut off."}
    - {sh: "xcodebuild -list -project Habits.xcodeproj", why: List schemes}
    - {grep: "86400|86_400|addingTimeInterval"}
    - {read: Packages/HabitKit/Sources/HabitKit/Streak.swift}
    - {edit: Packages/HabitKit/Sources/HabitKit/Streak.swift, old: "day.addingTimeInterval(-86_400)", new: "calendar.date(byAdding: .day, value: -1, to: day)!"}
    - write: Packages/HabitKit/Tests/HabitKitTests/DaylightTests.swift
      text: |
        import Testing
        @testable import HabitKit

        @Test func survivesSpringForward() {
            #expect(Streak(days: .march(28...30), calendar: .berlin).length == 3)
        }
    - {sh: "swift test --package-path Packages/HabitKit 2>&1 | tail -15", why: Test the package, out: "Test run with 27 tests passed"}
    - {read: Widget/StreakView.swift}
    - {edit: Widget/StreakView.swift, old: ".frame(width: 90)\n            .truncationMode(.tail)", new: ".minimumScaleFactor(0.7)"}
    - {tool: Bash, args: {command: "xcodebuild -scheme Habits -destination 'platform=iOS Simulator,name=iPhone 15' build 2>&1 | tail -20", timeout: 600000}, err: "Exit code 70\nUnable to find a device matching the provided destination specifier"}
    - {sh: "xcrun simctl list devices available | grep iPhone", why: List simulators}
    - {tool: Bash, args: {command: "set -o pipefail; xcodebuild -scheme Habits -destination 'platform=iOS Simulator,name=iPhone 16' -derivedDataPath .build/dd clean test | xcbeautify -q", timeout: 600000}, out: "Test Succeeded"}
    - {sh: "xcrun simctl boot 'iPhone 16' 2>/dev/null; xcrun simctl install booted .build/dd/Build/Products/Debug-iphonesimulator/Habits.app", why: Load it in the simulator}
    - {sh: "xcrun simctl launch booted com.example.habits && sleep 3 && xcrun simctl io booted screenshot /tmp/habits.png", why: Take a screenshot}
    - {read: /tmp/habits.png}
    - {sh: "plutil -lint Widget/Info.plist && /usr/libexec/PlistBuddy -c 'Print :NSExtension' Widget/Info.plist", why: Check the widget's plist}
    - {sh: "swiftlint lint --strict --quiet; swiftformat --lint .", why: Lint}
    - {sh: "xcrun simctl shutdown 'iPhone 16'", why: Stop the simulator I booted}
    - {sh: "du -sh .build && rm -rf .build/dd", why: Remove derived data}
    - {sh: "git diff", why: Review}

- name: flutter-dark-theme
  host: gemini-cli
  home: /Users/dev
  project: apps/plant_pal
  steps:
    - {user: "Add a dark mode toggle to settings and remember the choice."}
    - {read: pubspec.yaml}
    - {tool: read_many_files, args: {include: ["lib/settings/**/*.dart", lib/main.dart]}}
    - {sh: "flutter --version && flutter doctor -v | head -20"}
    - {sh: "flutter pub add shared_preferences", why: Add the package that stores the choice.}
    - write: lib/settings/theme_controller.dart
      text: |
        import '../storage/prefs.dart';
        part 'theme_controller.g.dart';

        @riverpod
        class DarkMode extends _$DarkMode {
          @override
          bool build() => ref.watch(prefsProvider).getBool('dark') ?? false;
        }
    - {sh: "dart run build_runner build --delete-conflicting-outputs", out: "Succeeded with 2 outputs"}
    - {edit: lib/main.dart, old: "theme: lightTheme,", new: "theme: lightTheme,\n      darkTheme: darkTheme,\n      themeMode: dark ? ThemeMode.dark : ThemeMode.light,"}
    - {edit: lib/settings/settings_page.dart, old: "// TODO: appearance", new: "const DarkModeTile(),"}
    - {sh: "flutter analyze", err: "Undefined name 'dark' • lib/main.dart:24:18"}
    - {edit: lib/main.dart, old: "return MaterialApp(", new: "final dark = ref.watch(darkModeProvider);\n    return MaterialApp("}
    - {sh: "flutter analyze", out: "No issues found!"}
    - {grep: 'Colors\.(white|black)'}
    - {sh: "sed -i.bak 's/Colors.white/Theme.of(context).colorScheme.surface/' lib/plants/plant_card.dart && rm lib/plants/plant_card.dart.bak"}
    - {sh: "flutter gen-l10n && dart fix --apply && dart format lib test"}
    - {sh: "flutter test --reporter compact", out: "+38: All tests passed!"}
    - {user: "iOS build complains about a missing module now"}
    - {sh: "flutter clean && flutter pub get"}
    - {sh: "cd ios && rm -rf Pods .symlinks && pod install"}
    - {sh: "flutter build ios --simulator --debug 2>&1 | tail -5", out: "Built build/ios/iphonesimulator/Runner.app"}
    - {sh: "git status --short"}

- name: phoenix-live-search
  host: claude-code
  project: elixir/seedbank
  steps:
    - {user: "Add live search to the varieties page, debounced."}
    - {sh: "mix phx.routes | grep -i variet", why: Find the LiveView}
    - {read: lib/seedbank_web/live/variety_live/index.ex}
    - {read: lib/seedbank/catalog.ex}
    - {tool: mcp__context7__get-library-docs, args: {context7CompatibleLibraryID: /phoenixframework/phoenix_live_view, topic: "stream reset and phx-debounce"}}
    - {sh: "grep -n 'reset' deps/phoenix_live_view/lib/phoenix_live_view.ex | head", why: Check our version has it}
    - {edit: lib/seedbank/catalog.ex, old: "def list_varieties, do: Repo.all(Variety)", new: "def list_varieties(q \\\\ \"\"), do: Repo.all(from v in Variety, where: ilike(v.name, ^\"#{q}%\"))"}
    - edit: lib/seedbank_web/live/variety_live/index.ex
      old: '  def handle_event("delete"'
      new: |-
        def handle_event("search", %{"q" => q}, socket),
          do: {:noreply, stream(socket, :varieties, Catalog.list_varieties(q), reset: true)}

        def handle_event("delete"
    - {read: lib/seedbank_web/live/variety_live/index.html.heex}
    - {edit: lib/seedbank_web/live/variety_live/index.html.heex, old: "</.header>", new: "</.header>\n<form phx-change=\"search\"><input name=\"q\" phx-debounce=\"250\" placeholder=\"Search...\" /></form>"}
    - {sh: "mix ecto.gen.migration index_variety_names", why: Add an index}
    - {sh: "sed -i 's/  def change do/&\\n    create index(:varieties, [:name])/' priv/repo/migrations/*_index_variety_names.exs && mix ecto.migrate", why: Fill in and run the migration}
    - {sh: "mix test test/seedbank_web/live", why: Run LiveView tests, err: "Exit code 1\nUnchecked dependencies for environment test"}
    - {sh: "mix deps.get && MIX_ENV=test mix compile --force --warnings-as-errors", why: Fetch and compile}
    - {sh: "mix test test/seedbank_web/live", why: Run LiveView tests, out: "19 tests, 0 failures"}
    - {sh: "mix run -e 'Seedbank.Catalog.list_varieties(\"tom\") |> length() |> IO.inspect()'", why: Try a search, out: "14"}
    - {sh: "mix format && mix credo --strict | tail -8", why: Format and lint}
    - {tool: Bash, args: {command: "mix dialyzer --format short", timeout: 900000, description: Type check}}
    - {user: "ok, open a draft PR"}
    - {sh: "git switch -c variety-search && git add lib priv && git commit -qm 'Search varieties as you type'", why: Commit on a branch}
    - {sh: "git push --set-upstream origin HEAD && gh pr create --draft --fill", why: Push and open the draft}

- name: zig-ring-buffer
  host: codex-shell
  home: /Users/dev
  project: hack/serialmon
  steps:
    - {user: "Update this to build on Zig 0.14, then pull the ring buffer out into its own file."}
    - {sh: "zig version; ls -R src; cat build.zig.zon"}
    - {sh: "zig build", err: "build.zig:8:33: error: no field named 'path' in union 'Build.LazyPath'"}
    - {sh: "rg -n 'pub fn path' \"$(dirname \"$(readlink -f \"$(which zig)\")\")/../lib/zig/std/Build.zig\""}
    - {edit: build.zig, old: '.{ .path = "src/main.zig" }', new: 'b.path("src/main.zig")'}
    - {sh: "zig build", err: "src/main.zig:61:9: error: local variable is never mutated"}
    - {edit: src/main.zig, old: "var port = try open(args[1]);", new: "const port = try open(args[1]);"}
    - {sh: "zig build", err: "error: root source file struct 'mem' has no member named 'copy'"}
    - {sh: "curl -fsSL https://ziglang.org/documentation/0.14.0/ | grep -n -m3 '@memcpy'"}
    - {sh: "perl -0pi -e 's/std\\.mem\\.copy\\(u8, /\\@memcpy(/g' src/*.zig"}
    - {sh: "zig build"}
    - {sh: "awk '/^const Ring = struct/,/^};/' src/main.zig > src/ring.zig && wc -l src/ring.zig"}
    - {sh: "sed -i '' '/^const Ring = struct/,/^};/d' src/main.zig"}
    - {edit: src/ring.zig, old: "const Ring = struct {", new: "const std = @import(\"std\");\n\npub const Ring = struct {"}
    - {edit: src/main.zig, old: 'const std = @import("std");', new: "const std = @import(\"std\");\nconst Ring = @import(\"ring.zig\").Ring;"}
    - {sh: "zig fmt . && zig build test --summary all", out: "7/7 tests passed"}
    - {sh: "printf 'a\\r\\nb\\r\\n' | zig-out/bin/serialmon /dev/stdin | od -c"}
    - {sh: "for t in x86_64-linux-musl aarch64-macos; do zig build -Dtarget=$t -Doptimize=ReleaseSafe -p /tmp/serialmon-$t || break; done"}
    - {sh: "rm -rf zig-cache .zig-cache zig-out /tmp/serialmon-*"}
    - {edit: .gitignore, old: "zig-cache/", new: ".zig-cache/"}
    - {sh: "git diff --stat"}

- name: firmware-debounce
  host: codex
  home: /home/user
  project: fw/doorbell
  steps:
    - {user: "One press rings twice. Add debouncing. I'll flash it myself; we're close to the flash limit so watch the size."}
    - {glob: "*.{c,h,ld}"}
    - {sh: "rg -n -C4 'EXTI0_IRQHandler' src"}
    - {sh: "make -s -f Makefile.arm && arm-none-eabi-size build/doorbell.elf | tee /tmp/size.before", out: "text 31820"}
    - {write: src/debounce.h, text: "#pragma once\n#include <stdint.h>\n#define DEBOUNCE_MS 30u\nstatic inline int settled(uint32_t now, uint32_t last) { return now - last >= DEBOUNCE_MS; }\n"}
    - {edit: src/button.c, old: "ring();", new: "if (settled(ticks, last_edge)) ring();\nlast_edge = ticks;"}
    - sh: |
        cat > /tmp/wrap.c <<'EOF'
        #include <assert.h>
        #include "debounce.h"
        int main(void) { assert(settled(20, 0xFFFFFFF0u)); assert(!settled(5, 0)); }
        EOF
        gcc -std=c11 -Isrc -o /tmp/wrap /tmp/wrap.c && /tmp/wrap && echo ok
    - {sh: "make -s -f Makefile.arm", err: "button.c:19: error: 'last_edge' undeclared"}
    - {edit: src/button.c, old: '#include "button.h"', new: "#include \"button.h\"\n#include \"debounce.h\"\n\nstatic uint32_t last_edge;"}
    - {sh: "make -s -f Makefile.arm"}
    - {sh: "arm-none-eabi-size build/doorbell.elf | diff /tmp/size.before -", err: "< text 31820\n> text 31852"}
    - {sh: "arm-none-eabi-nm --size-sort -r -S build/doorbell.elf | head"}
    - {sh: "arm-none-eabi-objdump -d build/doorbell.elf | sed -n '/<EXTI0_IRQHandler>:/,/^$/p'"}
    - {sh: "arm-none-eabi-objcopy -O binary build/doorbell.elf build/doorbell.bin && sha256sum build/doorbell.bin"}
    - {sh: "make -C test clean run"}
    - {sh: "ls -l /dev/ttyACM* 2>/dev/null || echo 'no board attached'"}
    - {sh: "rm /tmp/wrap /tmp/wrap.c /tmp/size.before; git status -s"}
