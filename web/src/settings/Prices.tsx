import { useQuery } from '@tanstack/react-query'
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { all, api } from '../api/client'
import type { Schemas } from '../api/types'
import { useChange } from '../api/useChange'
import { currentLanguage } from '../i18n'
import { Button, IconButton } from '../ui/Button'
import { Card, EmptyCard, Loaded, Section, Setting } from '../ui/Section'
import { PriceDialog } from './PriceDialog'
import { t } from './providerStrings'

type Price = Schemas['Price']

const rates = ['input', 'output', 'cached', 'cache_write'] as const

/** A rate is shown as it was entered, however many decimals it has. */
const formatRate = (dollars: number) =>
  dollars.toLocaleString(currentLanguage(), {
    style: 'currency',
    currency: 'USD',
    currencyDisplay: 'narrowSymbol',
    maximumFractionDigits: 8,
  })

const describe = (price: Price) =>
  rates.flatMap((rate) => (price[rate] === undefined ? [] : `${t(rate)} ${formatRate(price[rate])}`)).join(' · ')

export function Prices({ providers }: { providers: Schemas['Provider'][] }) {
  const prices = useQuery({
    queryKey: ['prices'],
    queryFn: () => all((query) => api.GET('/api/v1/prices', { params: { query } })),
  })
  const [editing, setEditing] = useState<{ price?: Price }>()
  const remove = useChange(
    ({ provider, model }: Price) => api.DELETE('/api/v1/prices', { params: { query: { provider, model } } }),
    ['prices'],
  )
  const add = (
    <Button icon={Plus} disabled={providers.length === 0} onClick={() => setEditing({})}>
      {t('addPrice')}
    </Button>
  )
  return (
    <Section title={t('prices')} hint={t('pricesHint')} action={add}>
      <Loaded query={prices}>
        {(items) =>
          items.length === 0 ? (
            <EmptyCard>{t('noPrices')}</EmptyCard>
          ) : (
            <Card>
              {items.map((price) => (
                <Setting
                  key={`${price.provider}/${price.model}`}
                  label={
                    <>
                      {price.model}
                      <span className="muted">{price.provider}</span>
                    </>
                  }
                  hint={describe(price)}
                >
                  <IconButton
                    icon={Pencil}
                    label={t('editPrice', { model: price.model })}
                    onClick={() => setEditing({ price })}
                  />
                  <IconButton
                    icon={Trash2}
                    label={t('removePrice', { model: price.model })}
                    onClick={() => remove.mutate(price)}
                  />
                </Setting>
              ))}
            </Card>
          )
        }
      </Loaded>
      {editing && <PriceDialog providers={providers} price={editing.price} onClose={() => setEditing(undefined)} />}
    </Section>
  )
}
