package solana

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"slices"
)

// instruction is one call of a program.
type instruction struct {
	program  address
	accounts []address
	// writes are those of the accounts that it changes.
	writes []address
	data   []byte
}

// compile returns a legacy message of which payer is the only signer.
//
// Its last account is random, and no instruction uses it. Signatures are deterministic, so
// without it the network would take two like payments under one blockhash for the same one.
func compile(payer, blockhash address, instructions []instruction) []byte {
	keys := []address{payer}
	add := func(more ...address) {
		for _, key := range more {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	for _, in := range instructions {
		add(in.writes...)
	}
	writable := len(keys)
	for _, in := range instructions {
		add(in.accounts...)
		add(in.program)
	}
	var unique address
	rand.Read(unique[:])
	add(unique)

	// A transfer's counts are all under 128, for which the compact form is one byte.
	message := []byte{1, 0, byte(len(keys) - writable), byte(len(keys))}
	for _, key := range keys {
		message = append(message, key[:]...)
	}
	message = append(append(message, blockhash[:]...), byte(len(instructions)))
	for _, in := range instructions {
		message = append(message, byte(slices.Index(keys, in.program)), byte(len(in.accounts)))
		for _, account := range in.accounts {
			message = append(message, byte(slices.Index(keys, account)))
		}
		message = append(append(message, byte(len(in.data))), in.data...)
	}
	return message
}

// wire returns a transaction as the RPC server takes it.
func wire(signature, message []byte) string {
	return base64.StdEncoding.EncodeToString(slices.Concat([]byte{1}, signature, message))
}

func transferSOL(from, to address, lamports uint64) instruction {
	both := []address{from, to}
	return instruction{program(systemProgram), both, both, binary.LittleEndian.AppendUint64([]byte{2, 0, 0, 0}, lamports)}
}

// openAccount makes an owner's associated token account, unless it is there already.
func openAccount(payer, owner address, m mint) instruction {
	account := associated(owner, m)
	return instruction{program(associatedProgram), []address{payer, account, owner, m.address, program(systemProgram), m.program}, []address{account}, []byte{1}}
}

// transferToken is TransferChecked, which fails unless the decimals are right. For a mint that can
// take a fee it is TransferCheckedWithFee, which also fails unless withheld is exactly that fee.
func transferToken(owner, source, destination address, m mint, units, withheld uint64) instruction {
	data := append(binary.LittleEndian.AppendUint64(nil, units), m.decimals)
	if m.extensions[transferFee] != nil {
		data = binary.LittleEndian.AppendUint64(append([]byte{26, 1}, data...), withheld)
	} else {
		data = append([]byte{12}, data...)
	}
	return instruction{m.program, []address{source, m.address, destination, owner}, []address{source, destination}, data}
}
