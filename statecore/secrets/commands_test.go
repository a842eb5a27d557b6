package secrets_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/secrets"
)

func masked(v any) string {
	return fmt.Sprint(secrets.Replace(v, func(string) string { return "X" }))
}

func TestPasswordsInCommandsAndCookies(t *testing.T) {
	for text, want := range map[string]string{
		`mysql -uroot -proot shop < /root/dump.sql`:              `mysql -uroot -pX shop < /root/dump.sql`,
		`mysqldump -h db -p'a&b!c' shop`:                         `mysqldump -h db -p'X' shop`,
		`sshpass -p rm ssh -p 2222 box; rm -r old`:               `sshpass -p X ssh -p 2222 box; rm -r old`,
		"docker login -u ci \\\n  -p \"s3cr3t\" reg.test":        "docker login -u ci \\\n  -p \"X\" reg.test",
		`redis-cli -h cache -a hunter2 ping`:                     `redis-cli -h cache -a X ping`,
		`PGPASSWORD=pony psql; mongosh -u a -p pony2`:            `PGPASSWORD=X psql; mongosh -u a -p X`,
		`helm registry login r.test --password=pony`:             `helm registry login r.test --password=X`,
		`curl -H 'Cookie: theme=dark; sid=4f9a1c77' a.test`:      `curl -H 'Cookie: theme=dark; sid=X' a.test`,
		`docker exec db /usr/bin/mysql -ppony`:                   `docker exec db /usr/bin/mysql -pX`,
		`echo pony | docker login --password-stdin`:              `echo X | docker login --password-stdin`,
		`echo 'pony' | sudo -S ls; redis-cli AUTH horse`:         `echo 'X' | sudo -S ls; redis-cli AUTH X`,
		`psql -c "ALTER USER a WITH PASSWORD 'pony'"`:            `psql -c "ALTER USER a WITH PASSWORD 'X'"`,
		`curl -b "sid=4f9a1c77" a.test`:                          `curl -b "sid=X" a.test`,
		"Set-Cookie: sid=4f9a1c77; Max-Age=31536000; Path=/\r\n": "Set-Cookie: sid=X; Max-Age=31536000; Path=/\r\n",

		`find /var/lib/mysql -print; find mysql -path x`: "",
		`docker run --name mysql -p3306:3306 mysql:8`:    "",
		`echo y | sudo apt-get install jq`:               "",
		`mysql -p shop`:                                  "",
		`mysql -p"$PASSWORD" -P3306`:                     "",
		`mysql -e 'select 1'; mkdir -pv a`:               "",
		`docker run -p 8080:80 login`:                    "",
		`docker login --password-stdin`:                  "",
		`sshpass -p "$(cat pw)" ssh box`:                 "",
		`echo 'sshpass -p ';reboot;' '`:                  "",
		`curl -b cookies.txt a.test`:                     "",
		`const cookie = req.headers.cookie2;`:            "",
	} {
		if got := masked(text); got != cmp.Or(want, text) {
			t.Errorf("%s\nbecomes\n%s", text, got)
		}
	}
}

func TestPasswordsAndCookiesAsData(t *testing.T) {
	for data, want := range map[string]string{
		`{"password":"hunter2","passphrase":"correct horse"}`: `map[passphrase:X password:X]`,
		`{"password":"Enter your password"}`:                  `map[password:Enter your password]`,
		`["mysql","-uroot","-proot"]`:                         `[mysql -uroot -pX]`,
		`["sshpass","-p","box","ssh","box"]`:                  `[sshpass -p X ssh box]`,
		`["bash","-lc","redis-cli -a pony ping"]`:             `[bash -lc redis-cli -a X ping]`,
		`{"Cookie":"lang=en; sid=4f9a1c77"}`:                  `map[Cookie:lang=en; sid=X]`,
		`{"cookies":{"lang":"en","sid":"4f9a1c77"}}`:          `map[cookies:map[lang:en sid:X]]`,
	} {
		testkit.Equal(t, data, masked(testkit.Must(jsonv.Decode([]byte(data)))), want)
	}
}
