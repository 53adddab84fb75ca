package solana_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"
	"filippo.io/age/armor"
	"github.com/mr-tron/base58"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/solana"
	"ambit/internal/store"
)

const (
	rpcKey     = "4f9c1b7e2d8a46f3"
	rpcURL     = "https://rpc.example.com/v2/" + rpcKey + "?cluster=dev"
	passphrase = "a long test passphrase"
)

func (r *rig) saved() store.Connection {
	r.t.Helper()
	saved, err := r.Saved(r.t.Context(), r.Service)
	r.must(err)
	return saved
}

// keygenFile returns what a backup would hold, sparing the test the seconds that sealing it takes.
func (r *rig) keygenFile() (file []byte) {
	r.t.Helper()
	service, enough := r.Service, errors.New("enough")
	service.Backup = func(ctx context.Context, c *connect.Client) (_ []byte, err error) {
		file, err = r.Service.Backup(ctx, c)
		return nil, errors.Join(err, enough)
	}
	equal(r.t, "the error", r.Backup(r.t.Context(), service, passphrase, filepath.Join(r.t.TempDir(), "key.age")).Error(), "enough")
	return file
}

func (r *rig) sealed(plain []byte) string {
	r.t.Helper()
	recipient, err := age.NewScryptRecipient(passphrase)
	r.must(err)
	recipient.SetWorkFactor(2)
	var file strings.Builder
	armoured := armor.NewWriter(&file)
	encrypted, err := age.Encrypt(armoured, recipient)
	r.must(err)
	_, err = encrypted.Write(plain)
	r.must(errors.Join(err, encrypted.Close(), armoured.Close()))
	return file.String()
}

// nowhere checks that no file of the data folder holds a secret.
func (r *rig) nowhere(secrets ...string) {
	r.t.Helper()
	r.must(filepath.WalkDir(r.Config.Home, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		if slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(content, []byte(secret)) }) {
			r.t.Errorf("%s holds a secret", path)
		}
		return err
	}))
}

func TestAWatchedAddressIsReadOnDevnetAndCannotPay(t *testing.T) {
	t.Parallel()
	r := unconnected(t)
	r.SignIn("watch", connect.Values{"address": " solana:" + r.wallet})
	equal(t, "the account", r.saved().Account.ID, "devnet:"+r.wallet)
	equal(t, "the number of tools", len(r.Tools()), 3)
	r.Text("solana_balances", nil, "10 SOL")
	fails(t, r.Update(t.Context(), r.Service, connect.Change{ReadOnly: new(false)}), "can only read")
}

func TestACreatedKeyPaysAndComesBackFromItsBackup(t *testing.T) {
	t.Parallel()
	r := unconnected(t)
	r.SignIn("create", nil)
	created := r.saved().Settings["address"]
	r.must(r.set(connect.Values{"sol_per_payment": " 0.20 SOL"}))
	equal(t, "the cap", r.saved().Settings["sol_per_payment"], "0.2")
	r.chain.Fund(created, oneSOL, "")
	r.Text(send, r.sol("0.2"))
	if _, err := r.Disconnect(t.Context(), r.Service, connect.DisconnectOptions{}); !errors.Is(err, connect.ErrOnlyCopy) {
		t.Errorf("disconnecting gave %v", err)
	}
	file := r.keygenFile()
	var numbers [64]byte
	r.must(json.Unmarshal(file, &numbers))
	equal(t, "the file's address", base58.Encode(numbers[32:]), created)
	key := base58.Encode(numbers[:])

	other := unconnected(t)
	fails(t, other.Try(connect.Choice{Method: "import", Values: connect.Values{"key": r.sealed(file)}}), "give its passphrase")
	fails(t, other.Try(connect.Choice{Method: "import", Values: connect.Values{"key": r.sealed(file), "passphrase": "another"}}), "not the backup's passphrase")
	other.chain.Fund(created, oneSOL, "")
	for _, values := range []connect.Values{
		{"key": key + "\n"},
		{"key": strings.ReplaceAll(string(file), ",", ",\r\n  ")},
		{"key": r.sealed(file), "passphrase": passphrase},
	} {
		other.SignIn("import", values)
		other.Text(send, other.sol("0.1"))
		equal(t, "the secrets kept", strings.Join(other.saved().Secrets, " "), "key")
	}
	other.paid(3 * oneSOL / 10)
	kept, err := other.Config.Vault.Get(t.Context(), "connection/solana/fields", "")
	r.must(err)
	equal(t, "the vault's entry", kept, `{"key":"`+key+`"}`)
	other.nowhere(key, passphrase, string(file))
	r.nowhere(key, string(file))
}

func TestAWalletIsReplacedOnlyByAgreement(t *testing.T) {
	t.Parallel()
	r := unconnected(t)
	r.SignIn("create", nil)
	address := r.saved().Settings["address"]
	r.must(r.Backup(t.Context(), r.Service, passphrase, filepath.Join(t.TempDir(), "backup.age")))
	fails(t, r.Try(connect.Choice{Method: "create"}), "would delete Ambit's key to "+address)
	fails(t, r.Try(connect.Choice{Method: "watch"}), "would delete Ambit's key to "+address)
	r.must(r.Try(connect.Choice{Method: "import"}))
	equal(t, "the address", r.saved().Settings["address"], address)
	r.must(r.Try(connect.Choice{Method: "create", Discard: true}))
	if r.saved().Settings["address"] == address {
		t.Error("the wallet was not replaced")
	}
}

func TestBadSettingsAreRefusedWithoutRepeatingASecret(t *testing.T) {
	t.Parallel()
	r := unconnected(t)
	key, err := base58.Decode(r.key)
	r.must(err)
	key[0]++
	for _, test := range []struct{ method, field, value, want string }{
		{"watch", "address", r.key, "private key"},
		{"import", "key", r.wallet, "use the method watch"},
		{"import", "key", r.key[:70], "Copy it again"},
		{"import", "key", base58.Encode(key), "halves do not belong together"},
		{"import", "key", "[1,2,300]", "from 0 to 255"},
		{"import", "key", strings.Repeat("word ", 12), "recovery phrase"},
		{"create", "network", "testnet", "devnet or mainnet"},
		{"create", "rpc_url", "rpc.example.com/" + rpcKey, "not a URL"},
		{"create", "rpc_url", "http://rpc.example.com/" + rpcKey, "https://"},
		{"create", "sol_per_day", "1,000", "plain decimal"},
		{"create", "token_caps", r.payee + "=10/1,000", "no commas"},
		{"create", "token_caps", r.payee + "=10", "MINT=PER_PAYMENT/PER_DAY"},
		{"create", "token_caps", "USDC=1/2", "not a Solana address"},
		{"create", "token_caps", r.payee + "=1/2 " + r.payee + "=3/4", "twice"},
	} {
		err := r.Try(connect.Choice{Method: test.method, Values: connect.Values{test.field: test.value}})
		if fails(t, err, test.want); strings.Contains(err.Error(), test.value) {
			t.Errorf("the error repeats the value: %v", err)
		}
	}
	equal(t, "the number of requests", len(r.World.Seen("")), 0)
}

func TestTheRPCURLMustServeTheNetworkAndStaysSecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	testnet := fake.NewChain("testnet")
	defer testnet.Close()
	r.World.Serve(testnet, "rpc.example.com")
	fails(t, r.set(connect.Values{"rpc_url": rpcURL}), "serves another network")
	r.World.Serve(r, "rpc.example.com")
	r.must(r.set(connect.Values{"rpc_url": rpcURL}))
	fails(t, r.set(connect.Values{"network": "mainnet"}), "serves devnet, but the connection is set to mainnet")

	public := len(r.World.Seen(solana.DevnetHost))
	r.Text(send, r.sol("1"))
	equal(t, "the requests to the public endpoint", len(r.World.Seen(solana.DevnetHost)), public)
	for _, seen := range r.World.Seen("rpc.example.com") {
		if seen.Path != "/v2/"+rpcKey || seen.Query.Get("cluster") != "dev" || seen.Header.Get("Authorization") != "" || strings.Contains(seen.Body, r.key) {
			t.Errorf("the server was sent %+v", seen)
		}
	}
	echo := `{"code":-32602,"message":"bad key ` + rpcKey + `"}`
	for _, fault := range []connecttest.Fault{
		connecttest.Cut, refusal(echo), connecttest.Answer(http.StatusUnauthorized, `{"error":`+echo+`}`), connecttest.Answer(http.StatusOK, rpcURL),
	} {
		r.always("getGenesisHash", fault)
		for _, err := range []error{r.Fails("solana_balances", nil), r.Fails(send, r.sol("1")), r.Test(t.Context(), r.Service)} {
			if strings.Contains(err.Error(), rpcKey) || strings.Contains(err.Error(), "example.com") {
				t.Errorf("the error holds a part of the URL: %v", err)
			}
		}
	}
	r.nowhere(rpcKey)
}
