package solana

import "ambit/internal/connect"

func methods() []connect.Method {
	return []connect.Method{
		{
			Name: methodWatch, Flow: connect.Manual, ReadOnly: true,
			Title: connect.Localized{En: "Watch an address", Ko: "주소 조회만 하기"},
			Steps: func(connect.Values, bool) []connect.SetupStep {
				return []connect.SetupStep{
					step("Copy the public address from your wallet app. Ambit gets no key, so it cannot pay.", "지갑 앱에서 공개 주소를 복사하세요. 키는 받지 않으므로 Ambit은 송금할 수 없습니다."),
					networkStep(),
				}
			},
			Fields: []connect.Field{{Name: fieldAddress, Label: connect.Localized{En: "Address", Ko: "주소"}}},
		},
		{
			Name: methodCreate, Flow: connect.Manual, GeneratedSecret: fieldKey,
			Title: connect.Localized{En: "Create a wallet", Ko: "새 지갑 만들기"},
			Steps: func(values connect.Values, _ bool) []connect.SetupStep {
				return []connect.SetupStep{
					networkStep(),
					step("Ambit makes a key and keeps it in its vault. Back it up before you fund it: without the key, what it holds is lost.", "Ambit이 키를 만들어 보관함에 저장합니다. 입금하기 전에 먼저 백업하세요. 키를 잃으면 자산도 되찾을 수 없습니다."),
					fundingStep(values[fieldNetwork]),
				}
			},
		},
		{
			Name: methodImport, Flow: connect.Manual,
			Title: connect.Localized{En: "Import a key", Ko: "키 가져오기"},
			Steps: func(connect.Values, bool) []connect.SetupStep {
				return []connect.SetupStep{
					step("Export the private key from your wallet app, or open a solana-keygen file or a backup that Ambit made. Use a wallet that holds only what Ambit may spend.", "지갑 앱에서 개인 키를 내보내거나, solana-keygen 파일 또는 Ambit 백업 파일을 여세요. Ambit이 써도 되는 만큼만 든 지갑을 사용하세요."),
					networkStep(),
				}
			},
			Fields: []connect.Field{
				{
					Name: fieldKey, Secret: true, Label: connect.Localized{En: "Private key", Ko: "개인 키"},
					Hint: connect.Localized{En: "Base58, a JSON array of 64 numbers, or the text of a backup. Not a recovery phrase.", Ko: "Base58 문자열, 숫자 64개의 JSON 배열 또는 백업 파일의 내용입니다. 복구 문구는 쓸 수 없습니다."},
				},
				{
					Name: fieldPassphrase, Secret: true, Optional: true, Label: connect.Localized{En: "Backup's passphrase", Ko: "백업 암호"},
					Hint: connect.Localized{En: "Only for a backup. It is not kept.", Ko: "백업을 가져올 때만 필요하며 저장하지 않습니다."},
				},
			},
		},
	}
}

func step(en, ko string) connect.SetupStep {
	return connect.SetupStep{Text: connect.Localized{En: en, Ko: ko}}
}

func networkStep() connect.SetupStep {
	return step("Choose the network. Coins on devnet are for trying things and have no value; mainnet is real money.", "네트워크를 고르세요. devnet의 코인은 시험용이라 가치가 없고, mainnet은 실제 돈입니다.")
}

func fundingStep(network string) connect.SetupStep {
	if network == mainnet {
		return step("Send the new address only as much as Ambit may spend, and a little SOL for fees.", "새 주소에는 Ambit이 써도 되는 금액과 수수료로 쓸 약간의 SOL만 보내세요.")
	}
	faucet := step("Get free devnet SOL for the new address from the faucet.", "Faucet에서 새 주소로 devnet SOL을 무료로 받으세요.")
	faucet.Link = "https://faucet.solana.com"
	return faucet
}

func fields() []connect.Field {
	return []connect.Field{
		{Name: fieldNetwork, Adjustable: true, Default: devnet, Choices: []string{devnet, mainnet}, Label: connect.Localized{En: "Network", Ko: "네트워크"}},
		{
			Name: fieldRPC, Adjustable: true, Secret: true, Optional: true, Label: connect.Localized{En: "RPC URL", Ko: "RPC URL"},
			Hint: connect.Localized{En: "Your provider's endpoint for that network. Without one, the public endpoint is used, which is rate-limited.", Ko: "해당 네트워크용 RPC 제공업체의 주소입니다. 비워 두면 요청 수가 제한된 공개 엔드포인트를 사용합니다."},
		},
		{Name: fieldPerPayment, Adjustable: true, Default: "0.1", Label: connect.Localized{En: "Most SOL per payment", Ko: "1회 송금 한도(SOL)"}},
		{
			Name: fieldPerDay, Adjustable: true, Default: "0.5", Label: connect.Localized{En: "Most SOL per day", Ko: "1일 송금 한도(SOL)"},
			Hint: connect.Localized{En: "In any 24 hours. Fees and rent are not counted.", Ko: "최근 24시간 기준이며, 수수료와 임대 보증금은 포함하지 않습니다."},
		},
		{
			Name: fieldTokenCaps, Adjustable: true, Optional: true, Label: connect.Localized{En: "Caps for tokens", Ko: "토큰별 송금 한도"},
			Hint: connect.Localized{En: "MINT=PER_PAYMENT/PER_DAY for each token, with spaces between. No other token can be sent.", Ko: "토큰마다 '민트주소=1회한도/1일한도' 형식으로 적고 공백으로 구분하세요. 적지 않은 토큰은 보낼 수 없습니다."},
		},
	}
}
