import { Plus, X } from 'lucide-react'
import { Button, IconButton } from '../ui/Button'
import { TextField } from '../ui/Field'
import type { Pair } from './form'
import { t } from './strings'

interface PairsProps {
  kind: 'env' | 'headers'
  pairs: Pair[]
  onChange: (pairs: Pair[]) => void
}

const examples = { env: 'API_KEY', headers: 'Authorization' }

/** Names with secret values. A value that refers to a variable is no secret, so it can be read. */
export function Pairs({ kind, pairs, onChange }: PairsProps) {
  return (
    <fieldset className="choices pairs">
      <legend>{t(kind)}</legend>
      {pairs.map(([name, value], index) => (
        <div key={index} className="pair">
          <TextField
            hideLabel
            autoFocus={!name}
            className="mono"
            label={t('pairName', { number: index + 1 })}
            placeholder={examples[kind]}
            value={name}
            onChange={({ target }) => onChange(pairs.with(index, [target.value, value]))}
          />
          <TextField
            hideLabel
            className="mono"
            type={value.includes('${') ? 'text' : 'password'}
            label={t('pairValue', { number: index + 1 })}
            placeholder={t(`example_${kind}`)}
            value={value}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => onChange(pairs.with(index, [name, target.value]))}
          />
          <IconButton
            icon={X}
            label={t('removePair', { number: index + 1 })}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="row">
        <Button small icon={Plus} onClick={() => onChange([...pairs, ['', '']])}>
          {t(`add_${kind}`)}
        </Button>
        <span className="small muted">{t('pairsHint')}</span>
      </div>
    </fieldset>
  )
}
