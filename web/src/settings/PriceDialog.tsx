import { useState } from 'react'
import { api } from '../api/client'
import type { Schemas } from '../api/types'
import { applyChange } from '../api/useChange'
import { currentLanguage } from '../i18n'
import { ConfirmDialog } from '../ui/Dialog'
import { SelectField, TextField } from '../ui/Field'
import { LossWarning } from '../ui/States'
import { amountText, parseAmount } from './amounts'
import { ModelField } from './ModelField'
import { t } from './providerStrings'

const rates = ['input', 'output', 'cached', 'cache_write'] as const

/** A rate is shown as it was entered, however many decimals it has. */
const formatRate = (dollars: number) =>
  dollars.toLocaleString(currentLanguage(), {
    style: 'currency',
    currency: 'USD',
    currencyDisplay: 'narrowSymbol',
    maximumFractionDigits: 8,
  })

export const describePrice = (price: Schemas['Price']) =>
  rates.flatMap((rate) => (price[rate] === undefined ? [] : `${t(rate)} ${formatRate(price[rate])}`)).join(' · ')

interface PriceDialogProps {
  providers: Schemas['Provider'][]
  saved: Schemas['Price'][]
  /** The price to change; without one, a new one is added. */
  price?: Schemas['Price']
  onClose: () => void
}

export function PriceDialog({ providers, saved, price, onClose }: PriceDialogProps) {
  const usual = providers.find((provider) => provider.default) ?? providers[0]
  const [provider, setProvider] = useState(price?.provider ?? usual?.name ?? '')
  const [model, setModel] = useState(price?.model ?? usual?.model ?? '')
  const [texts, setTexts] = useState({
    input: amountText(price?.input),
    output: amountText(price?.output),
    cached: amountText(price?.cached),
    cache_write: amountText(price?.cache_write),
  })
  const amount = (rate: keyof typeof texts) => parseAmount(texts[rate])
  const field = (rate: keyof typeof texts, required: boolean) => (
    <TextField
      label={t(rate)}
      required={required}
      inputMode="decimal"
      placeholder={required ? undefined : t('asInput')}
      error={Number.isNaN(amount(rate)) ? t('notAnAmount') : undefined}
      value={texts[rate]}
      onChange={(event) => setTexts({ ...texts, [rate]: event.target.value })}
    />
  )
  const [input = NaN, output = NaN, cached, cache_write] = [
    amount('input'),
    amount('output'),
    amount('cached'),
    amount('cache_write'),
  ]
  const body = { provider, model: model.trim(), input, output, cached, cache_write }
  const replaced = !price && saved.find((other) => other.provider === provider && other.model === body.model)
  const chooseProvider = (name: string) => {
    setProvider(name)
    setModel(providers.find((other) => other.name === name)?.model ?? '')
  }

  return (
    <ConfirmDialog
      title={price ? t('editPrice', { model }) : t('addPrice')}
      action={t(replaced ? 'replace' : 'save')}
      danger={Boolean(replaced)}
      disabled={Object.values(body).some(Number.isNaN)}
      onConfirm={() => applyChange(api.PUT('/api/v1/prices', { body }), 'prices')}
      onClose={onClose}
    >
      {!price && (
        <div className="field-row">
          <SelectField label={t('provider')} value={provider} onChange={(event) => chooseProvider(event.target.value)}>
            {providers.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </SelectField>
          <ModelField provider={provider} value={model} onChange={setModel} />
        </div>
      )}
      <div className="field-row">
        {field('input', true)}
        {field('output', true)}
      </div>
      <div className="field-row">
        {field('cached', false)}
        {field('cache_write', false)}
      </div>
      <p className="small muted">{t('priceUnit')}</p>
      {replaced && (
        <LossWarning>{t('replacesPrice', { model: replaced.model, price: describePrice(replaced) })}</LossWarning>
      )}
    </ConfirmDialog>
  )
}
