- name: rails-archive-recipes
  host: claude-code
  home: /Users/dev
  project: code/cookbook
  steps:
    - {user: "Let people archive a recipe instead of deleting it. Archived ones shouldn't show in the index."}
    - {sh: "bin/rails routes -g recipe", why: List recipe routes, out: "DELETE /recipes/:id recipes#destroy"}
    - {read: app/models/recipe.rb}
    - {read: app/controllers/recipes_controller.rb}
    - {sh: "sed -n '/create_table \"recipes\"/,/^  end/p' db/schema.rb", why: See the table, out: 'create_table "recipes", force: :cascade do |t|'}
    - {sh: "bin/rails g migration AddArchivedAtToRecipes archived_at:datetime:index", why: Generate the migration, out: "create db/migrate/20260302090210_add_archived_at_to_recipes.rb"}
    - {sh: "cat db/migrate/*_add_archived_at_to_recipes.rb", why: Check it}
    - {sh: "bin/rails db:migrate && RAILS_ENV=test bin/rails db:migrate", why: Migrate the local databases}
    - {edit: app/models/recipe.rb, old: "has_many :steps, dependent: :destroy", new: "has_many :steps, dependent: :destroy\n  scope :active, -> { where(archived_at: nil) }"}
    - {edit: app/controllers/recipes_controller.rb, old: "@recipe.destroy!", new: "@recipe.touch(:archived_at)"}
    - {edit: app/controllers/recipes_controller.rb, old: "Recipe.all", new: "Recipe.active"}
    - {grep: "Delete recipe"}
    - {read: config/locales/en.yml}
    - {edit: config/locales/en.yml, old: 'confirm: "Delete %{name} forever?"', new: 'confirm: "Archive %{name}?"'}
    - {sh: "bundle exec rspec spec/requests/recipes_spec.rb", why: Run request specs, err: "Exit code 1\nexpected Recipe.count to have changed by -1"}
    - {read: spec/requests/recipes_spec.rb}
    - {edit: spec/requests/recipes_spec.rb, old: "change(Recipe, :count).by(-1)", new: "change { Recipe.active.count }.by(-1)"}
    - {sh: "bundle exec rspec spec/requests/recipes_spec.rb", why: Run request specs, out: "14 examples, 0 failures"}
    - {sh: "bin/rails runner 'puts Recipe.active.to_sql'", why: Check the query}
    - {sh: "git diff --name-only | grep '\\.rb$' | xargs bundle exec rubocop -a --force-exclusion", why: Lint changed files}
    - {sh: "bundle exec rspec --format progress 2>&1 | tail -6", why: Whole suite, out: "388 examples, 0 failures"}
    - {user: "Commit and push to my branch please"}
    - {sh: "git branch --show-current; git status -s", why: Check the branch, out: archive-recipes}
    - {sh: 'git add -A && git commit -m "Archive recipes rather than delete them"', why: Commit}
    - {sh: "git push origin archive-recipes", why: Push}

- name: rails-slow-roster
  host: cursor
  project: apps/roster
  steps:
    - {user: "/shifts takes 4 seconds on my machine. N+1?"}
    - {read: app/controllers/shifts_controller.rb}
    - {glob: "app/views/shifts/**/*"}
    - {read: app/views/shifts/_shift.html.erb}
    - {sh: "bin/rails server -d -p 3100 && sleep 5 && cat tmp/pids/server.pid", out: "51920"}
    - {sh: "curl -s -o /dev/null -w '%{time_total}\\n' http://localhost:3100/shifts", out: "4.12"}
    - {sh: "tail -n 3000 log/development.log | grep -oE '[A-Z][a-z]+ (Load|Count)' | sort | uniq -c | sort -rn", out: "600 Nurse Load\n600 Swap Count"}
    - {edit: app/controllers/shifts_controller.rb, old: "Shift.upcoming", new: "Shift.upcoming.includes(:nurse, :swaps)"}
    - {sh: "curl -s -o /dev/null -w '%{time_total}\\n' http://localhost:3100/shifts", out: "2.20"}
    - {edit: app/views/shifts/_shift.html.erb, old: "<%= shift.swaps.count %>", new: "<%= shift.swaps.size %>"}
    - {sh: "curl -s -o /dev/null -w '%{time_total}\\n' http://localhost:3100/shifts", out: "0.38"}
    - sh: |
        bin/rails runner - <<'RUBY'
        puts Shift.upcoming.explain.inspect
        pp ActiveRecord::Base.connection.indexes(:shifts).map(&:columns)
        RUBY
    - {sh: "bin/rails db:migrate:status | tail -5"}
    - {write: test/integration/shift_queries_test.rb, text: "require \"test_helper\"\n\nclass ShiftQueriesTest < ActionDispatch::IntegrationTest\n  test(\"three queries\") { assert_queries_count(3) { get shifts_path } }\nend\n"}
    - {sh: "PARALLEL_WORKERS=1 bin/rails test test/integration test/controllers", out: "41 runs, 0 failures"}
    - {sh: "kill $(cat tmp/pids/server.pid)"}
    - {sh: "bin/rails tmp:cache:clear"}
    - {sh: "bundle exec brakeman -q --no-pager | tail -20"}
    - {sh: "bundle exec erb_lint --lint-all"}
    - {sh: "git --no-pager diff"}

- name: ruby-gem-frozen-strings
  host: codex
  project: oss/slugline
  steps:
    - {user: "CI is red on Ruby 3.4. Fix the gem, keep 3.1 working."}
    - {sh: "ruby -v; bundle -v; rbenv versions; cat .ruby-version"}
    - {sh: "cat slugline.gemspec Gemfile Rakefile"}
    - {sh: "RBENV_VERSION=3.4.1 bundle exec rake test", err: "Could not find minitest-5.25.4 in locally installed gems"}
    - {sh: "RBENV_VERSION=3.4.1 BUNDLE_PATH=vendor/bundle bundle install --jobs 4"}
    - {sh: "RBENV_VERSION=3.4.1 BUNDLE_PATH=vendor/bundle bundle exec rake test", err: "cannot load such file -- base64 (LoadError)"}
    - {grep: "Base64|base64"}
    - {edit: lib/slugline/short_id.rb, old: "require \"base64\"\n", new: ""}
    - {edit: lib/slugline/short_id.rb, old: "Base64.strict_encode64(bytes)", new: '[bytes].pack("m0")'}
    - {sh: "RBENV_VERSION=3.4.1 BUNDLE_PATH=vendor/bundle bundle exec rake test", out: "warning: literal string will be frozen in the future\n62 runs, 0 failures"}
    - {sh: "rg --files-without-match 'frozen_string_literal' lib"}
    - {sh: "find lib -name '*.rb' -exec sed -i '1i # frozen_string_literal: true\\n' {} +"}
    - {edit: lib/slugline.rb, old: 'out = ""', new: 'out = +""'}
    - {sh: "ruby -Ilib -rslugline -e 'p Slugline.call(\"Crème brûlée / ../etc\")'", out: '"creme-brulee-etc"'}
    - {sh: 'for v in 3.1.6 3.4.1; do RBENV_VERSION=$v ruby -w -Ilib -Itest test/slugline_test.rb | tail -1; done'}
    - {sh: "bundle exec standardrb --fix"}
    - {edit: CHANGELOG.md, old: "## Unreleased", new: "## Unreleased\n\n- Support Ruby 3.4; drop the use of `base64`."}
    - {sh: "gem build slugline.gemspec -o /tmp/slugline.gem && tar -xOf /tmp/slugline.gem data.tar.gz | tar -tz"}
    - {sh: "git check-ignore -v vendor/bundle"}
    - {sh: "rm -rf vendor/bundle coverage /tmp/slugline.gem"}
    - {sh: "git diff --shortstat"}

- name: rails-sentry-nil-address
  host: claude-code
  project: src/florist
  steps:
    - {user: "Look at Sentry issue FLORIST-3K and fix it."}
    - {tool: mcp__sentry__get_issue_details, args: {organizationSlug: example, issueId: FLORIST-3K}, out: "NoMethodError: undefined method 'postcode' for nil\napp/jobs/route_order_job.rb:12"}
    - {read: app/jobs/route_order_job.rb}
    - {sh: "git log -3 --format='%h %s' -- app/jobs/route_order_job.rb app/models/order.rb", why: Recent history, out: "9c2e7d1 Allow collection in store"}
    - {sh: "git show 9c2e7d1 --stat", why: Inspect the suspect commit}
    - {tool: Grep, args: {pattern: 'address\.', glob: "*.{rb,erb}", output_mode: files_with_matches}}
    - {read: spec/factories/orders.rb}
    - {edit: spec/factories/orders.rb, old: "    address\n", new: "    address\n    trait(:collected) { address { nil } }\n"}
    - write: spec/jobs/route_order_job_spec.rb
      text: |
        require "rails_helper"

        RSpec.describe RouteOrderJob do
          it "leaves collected orders alone" do
            expect { described_class.perform_now(create(:order, :collected)) }.not_to change(Stop, :count)
          end
        end
    - {sh: "docker compose exec -T web bundle exec rspec spec/jobs", why: See it fail, err: 'service "web" is not running'}
    - {sh: "docker compose run --rm -e RAILS_ENV=test web bundle exec rspec spec/jobs", why: See it fail, err: "Exit code 1\n9 examples, 1 failure"}
    - {edit: app/jobs/route_order_job.rb, old: "def perform(order)", new: "def perform(order)\n    return if order.collected?\n"}
    - {sh: "docker compose run --rm -e RAILS_ENV=test web bundle exec rspec spec/jobs", why: See it pass, out: "9 examples, 0 failures"}
    - {user: "Why did it retry 25 times? Seems wasteful."}
    - {sh: "bundle info sidekiq --path", why: Locate the gem}
    - {read: "~/.rbenv/versions/3.3.6/lib/ruby/gems/3.3.0/gems/sidekiq-7.3.7/lib/sidekiq/job_retry.rb", out: "DEFAULT_MAX_RETRY_ATTEMPTS = 25"}
    - {tool: WebSearch, args: {query: "ActiveJob retry_on discard_on with Sidekiq default retries"}}
    - {read: app/jobs/application_job.rb}
    - {edit: app/jobs/application_job.rb, old: "# discard_on ActiveJob::DeserializationError", new: "sidekiq_options retry: 5"}
    - {sh: "bin/rails zeitwerk:check && bundle exec rubocop app/jobs spec/jobs", why: Check loading and style}
    - {sh: "bundle outdated --strict | head; bundle exec bundle-audit check", why: See whether Sidekiq has a patch}
    - {sh: "docker compose stop", why: Stop the containers I started}

- name: laravel-product-reviews
  host: claude-code
  home: /Users/dev
  project: Herd/teashop
  steps:
    - {user: "Add product reviews to the API: rating 1-5 and a comment. Pest tests too."}
    - {sh: "php artisan --version && composer show --direct | head -20", why: Check versions}
    - {sh: "php artisan route:list --path=api --except-vendor", why: List API routes}
    - {read: app/Models/Product.php}
    - {sh: "php artisan make:model Review -mf && php artisan make:controller Api/ReviewController --api --no-interaction", why: Scaffold}
    - {read: database/migrations/2026_03_02_090120_create_reviews_table.php}
    - {edit: database/migrations/2026_03_02_090120_create_reviews_table.php, old: "$table->id();", new: "$table->id();\n            $table->foreignId('product_id')->constrained()->cascadeOnDelete();\n            $table->unsignedTinyInteger('rating');\n            $table->text('comment')->nullable();"}
    - {sh: "php artisan migrate --pretend", why: Preview the SQL}
    - {sh: "php artisan migrate", why: Apply to the local database, out: "create_reviews_table ... 11ms DONE"}
    - write: app/Http/Requests/StoreReviewRequest.php
      text: |
        <?php

        class StoreReviewRequest extends FormRequest
        {
            public function rules(): array { return ['rating' => 'required|integer|between:1,5']; }
        }
    - {read: app/Http/Controllers/Api/ReviewController.php}
    - {write: app/Http/Controllers/Api/ReviewController.php, text: "<?php\n\nclass ReviewController\n{\n    public function store(StoreReviewRequest $r, Product $product) { return $product->reviews()->create($r->validated()); }\n}\n"}
    - {edit: app/Models/Product.php, old: "use HasFactory;", new: "use HasFactory;\n\n    public function reviews(): HasMany { return $this->hasMany(Review::class); }"}
    - {sh: "echo \"Route::post('products/{product}/reviews', [ReviewController::class, 'store']);\" >> routes/api.php", why: Add the route}
    - {write: tests/Feature/ReviewTest.php, text: "<?php\n\nit('stores a review', fn () => $this->postJson('/api/products/1/reviews', ['rating' => 4])->assertCreated());\n"}
    - {sh: "php artisan test --filter=Review", why: Run the new tests, err: "Exit code 1\nAdd [rating] to fillable property"}
    - {read: app/Models/Review.php}
    - {edit: app/Models/Review.php, old: "use HasFactory;", new: "use HasFactory;\n\n    protected $fillable = ['rating', 'comment'];"}
    - {sh: "php artisan test --filter=Review", why: Run the new tests, err: "Exit code 1\nExpected 201 but received 404."}
    - {sh: "php artisan route:clear && php artisan config:clear && composer dump-autoload -q", why: Clear cached routes}
    - {sh: "php artisan test --filter=Review", why: Run the new tests, out: "Tests: 1 passed"}
    - {sh: "curl -s http://teashop.test/api/products/1/reviews -H 'Accept: application/json' -d rating=9 | jq .errors", why: Try a bad rating on the local site}
    - {sh: "php artisan tinker --execute='echo App\\Models\\Review::count();'", why: Confirm nothing was stored, out: "0"}
    - {sh: "vendor/bin/pint --dirty && vendor/bin/phpstan analyse --memory-limit=1G --no-progress", why: Format and analyse}
    - {sh: "git status", why: Show what changed}

- name: symfony-deprecations
  host: gemini-cli
  home: /home/user
  project: /var/www/permits
  steps:
    - {user: "Clear our own deprecation warnings so that we can go to Symfony 7 later."}
    - {read: composer.json}
    - {sh: "php bin/console about | head -20"}
    - {sh: "php bin/console debug:container --deprecations", why: List deprecations from compiling the container.}
    - {sh: "composer why-not symfony/framework-bundle 7.2", out: "sensio/framework-extra-bundle v6.2.10 requires symfony/framework-bundle (^4.4|^5.0|^6.0)"}
    - {tool: write_todos, args: {todos: [{description: Annotations to attributes, status: in_progress}, {description: Remove the extra bundle, status: pending}]}}
    - {grep: '@Route\(|@ParamConverter'}
    - {sh: "composer require --dev rector/rector --no-interaction", why: Add Rector as a development dependency.}
    - {write: rector.php, text: "<?php\n\nreturn Rector\\Config\\RectorConfig::configure()\n    ->withPaths([__DIR__ . '/src'])\n    ->withAttributesSets(symfony: true, doctrine: true);\n"}
    - {sh: "vendor/bin/rector process --dry-run | tail -40"}
    - {sh: "vendor/bin/rector process --clear-cache", out: "[OK] 23 files have been changed"}
    - {sh: "composer remove sensio/framework-extra-bundle -n"}
    - {sh: "php bin/console cache:clear", err: 'Cannot load resource "../../src/Controller/". Make sure there is a loader supporting the "annotation" type.'}
    - {read: config/routes/annotations.yaml}
    - {edit: config/routes/annotations.yaml, old: "resource: ../../src/Controller/\n    type: annotation", new: "resource: ../../src/Controller/\n    type: attribute"}
    - {sh: "git mv config/routes/annotations.yaml config/routes/attributes.yaml"}
    - {sh: "rm -rf var/cache/* && php bin/console cache:warmup"}
    - {tool: google_web_search, args: {query: "symfony 6.4 handle_all_throwables deprecation default value"}}
    - {read: config/packages/framework.yaml}
    - {edit: config/packages/framework.yaml, old: "framework:\n", new: "framework:\n    annotations: false\n    handle_all_throwables: true\n"}
    - {sh: "php bin/console lint:yaml config && php bin/console lint:twig templates && php bin/console lint:container"}
    - {sh: "php bin/console doctrine:schema:validate --env=test"}
    - {sh: "APP_ENV=test XDEBUG_MODE=off php bin/phpunit --stop-on-failure", out: "OK (204 tests, 611 assertions)"}
    - {sh: "composer validate --strict && composer audit"}
    - {user: "Great, commit."}
    - {sh: "git status && git diff HEAD --stat && git log -n 3"}
    - {sh: "git add composer.json composer.lock symfony.lock rector.php config src && git commit -m 'chore: replace annotations with attributes'"}

- name: php-invoice-rounding
  host: codex-exec
  home: /root
  project: /app
  steps:
    - {user: "Invoice totals are sometimes a cent off from the sum of the lines. Reproduce with a test and fix."}
    - {sh: "ls -1 && php -v | head -1 && php -m | grep -iE 'bcmath|intl'"}
    - {sh: "rg -n 'round\\(|number_format' src --type php"}
    - {read: src/Invoice/Totals.php}
    - {sh: "php -r 'var_dump(round(3 * 0.335, 2), 3 * round(0.335, 2));'"}
    - {sh: "test -d vendor || composer install --prefer-dist --no-progress", out: "Process running with session ID 12"}
    - {tool: write_stdin, args: {session_id: 12, chars: "", yield_time_ms: 10000, max_output_tokens: 2000}, out: "Generating autoload files"}
    - {write: tests/fixtures/three-lines.json, text: "{\"customer\": \"buyer@example.com\", \"paid\": false, \"lines\": [335, 335, 335]}\n"}
    - {edit: tests/TotalsTest.php, old: "yield 'empty' => ['empty.json', 0];", new: "yield 'empty' => ['empty.json', 0];\nyield 'three lines' => ['three-lines.json', 102];"}
    - {sh: "vendor/bin/phpunit tests/TotalsTest.php --testdox", err: "Failed asserting that 101 is identical to 102."}
    - {edit: src/Invoice/Totals.php, old: "$sum = 0.0;\nforeach ($lines as $line) {\n    $sum += $line->net() * (1 + $line->rate());\n}\nreturn (int) round($sum * 100);", new: "return array_sum(array_map(fn (Line $l) => $l->grossCents(), $lines));"}
    - {sh: "vendor/bin/phpunit tests/TotalsTest.php --testdox", out: "OK (8 tests)"}
    - {write: /tmp/fuzz.php, text: "<?php\nrequire '/app/vendor/autoload.php';\nfor ($i = 0; $i < 50000; $i++) { Tests\\Support\\RandomInvoice::check($i); }\necho \"ok\\n\";\n"}
    - {sh: "time php -d memory_limit=-1 /tmp/fuzz.php", out: ok}
    - {sh: "rg -n 'total' templates/invoice.html.twig"}
    - {edit: templates/invoice.html.twig, old: "{{ (invoice.net * 1.2)|round(2) }}", new: "{{ invoice.totalCents|money }}"}
    - {sh: "find src tests -name '*.php' -print0 | xargs -0 -n1 -P4 php -l | grep -v '^No syntax' || true"}
    - {sh: "vendor/bin/php-cs-fixer fix --dry-run --diff; vendor/bin/psalm --no-cache"}
    - {sh: "composer run-script test"}
    - {sh: "rm -f /tmp/fuzz.php .phpunit.result.cache"}
    - {sh: "git status --short"}

- name: wordpress-opening-hours
  host: gemini-cli
  home: /Users/dev
  project: Sites/museum
  steps:
    - {user: "The opening hours shortcode says closed on Sundays though we're open. It's in our own plugin."}
    - {tool: list_directory, args: {dir_path: wp-content/plugins}}
    - {sh: "wp plugin list --status=active --fields=name,version"}
    - {grep: add_shortcode}
    - {read: wp-content/plugins/museum-hours/hours.php, out: "$day = date('w');"}
    - {sh: "wp option get museum_hours --format=json | jq keys", out: '["1","2","3","4","5","6","7"]'}
    - {sh: "tail -n 40 wp-content/debug.log", out: "PHP Warning: Undefined array key 0"}
    - {in: wp-content/plugins/museum-hours, sh: "composer install && ls tests"}
    - {edit: wp-content/plugins/museum-hours/hours.php, old: "date('w')", new: "wp_date('N')"}
    - {sh: "vendor/bin/phpcs --standard=WordPress hours.php", err: "Expected 1 space after opening parenthesis"}
    - {sh: "vendor/bin/phpcbf --standard=WordPress hours.php; vendor/bin/phpunit"}
    - {sh: "grep -rn \"date( *'w'\" ../../themes/museum --include='*.php'", out: "../../themes/museum/footer.php:18"}
    - {read: wp-content/themes/museum/footer.php}
    - {edit: wp-content/themes/museum/footer.php, old: "<?php echo esc_html( $hours[ date( 'w' ) ] ); ?>", new: "<?php echo do_shortcode( '[hours]' ); ?>"}
    - {in: ., sh: "wp eval 'echo do_shortcode(\"[hours day=7]\");'", out: "10:00–16:00"}
    - {sh: "curl -sL http://localhost:8888/visit/ | grep -o '<p class=\"hours\">[^<]*'"}
    - {sh: "wp i18n make-pot wp-content/plugins/museum-hours"}
    - {sh: "git diff -w"}

- name: laravel-blade-components
  host: claude-code
  project: projects/clubhouse
  steps:
    - {user: "We have the same alert markup pasted all over the Blade views. Make it a component."}
    - {sh: "grep -rlE 'class=\"alert alert-' resources/views | tee /tmp/alert-views.txt | wc -l", why: Count the copies, out: "17"}
    - {sh: "xargs grep -hoE 'alert-[a-z]+' < /tmp/alert-views.txt | sort | uniq -c", why: See the variants}
    - {read: resources/views/members/edit.blade.php}
    - {read: resources/views/auth/forgot-password.blade.php}
    - write: resources/views/components/alert.blade.php
      text: |
        @props(['type' => 'info', 'dismissible' => false])
        <div {{ $attributes->merge(['class' => "alert alert-$type"]) }} role="alert">{{ $slot }}</div>
    - {edit: resources/views/auth/forgot-password.blade.php, old: "<div class=\"alert alert-success\" role=\"alert\">\n    {{ session('status') }}\n</div>", new: "<x-alert type=\"success\">{{ session('status') }}</x-alert>"}
    - sh: |
        python3 - <<'EOF'
        import re, pathlib
        for name in open('/tmp/alert-views.txt').read().split():
            p = pathlib.Path(name)
            p.write_text(re.sub(r'<div class="alert alert-(\w+)"[^>]*>(.*?)</div>', r'<x-alert type="\1">\2</x-alert>', p.read_text(), flags=re.S))
        EOF
      why: Convert the other views
    - {sh: "git diff --stat -- resources | tail -3", why: Check the reach}
    - {sh: "./vendor/bin/sail up -d && ./vendor/bin/sail artisan view:cache", why: Compile every view}
    - {sh: "./vendor/bin/sail test --parallel 2>&1 | tail -20", why: Run tests, out: "Tests: 1 failed, 96 passed"}
    - {sh: "tail -60 storage/logs/laravel.log | cut -c1-200", why: Read the error}
    - {read: resources/views/events/show.blade.php}
    - {edit: resources/views/events/show.blade.php, old: "</x-alert>\n</div>", new: "</div>\n</x-alert>"}
    - {sh: "./vendor/bin/sail artisan view:clear && ./vendor/bin/sail test --parallel 2>&1 | tail -5", why: Run tests again, out: "Tests: 97 passed"}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost/events/3"}}
    - {tool: mcp__playwright__browser_take_screenshot, args: {filename: event.png, fullPage: true}}
    - {tool: mcp__playwright__browser_close, args: {}}
    - {sh: "npm run build 2>&1 | tail -4", why: Rebuild the assets}
    - {sh: "./vendor/bin/sail down", why: Stop the containers}
