import { useQuery } from '@tanstack/react-query'
import { Pencil, Plus, Trash2 } from 'lucide-react'
import { all, api } from '../api/client'
import type { Schemas } from '../api/types'
import { useChange } from '../api/useChange'
import { Button, IconButton } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { QueryCard, Section, Setting } from '../ui/Section'
import { describePrice, PriceDialog } from './PriceDialog'
import { t } from './providerStrings'

type Price = Schemas['Price']

export function Prices({ providers }: { providers: Schemas['Provider'][] }) {
  const prices = useQuery({
    queryKey: ['prices'],
    queryFn: () => all((query) => api.GET('/api/v1/prices', { params: { query } })),
  })
  const edit = (price?: Price) =>
    showDialog((close) => <PriceDialog providers={providers} saved={prices.data ?? []} price={price} onClose={close} />)
  const remove = useChange(
    ({ provider, model }: Price) => api.DELETE('/api/v1/prices', { params: { query: { provider, model } } }),
    ['prices'],
  )
  const add = (
    <Button icon={Plus} disabled={providers.length === 0 || !prices.data} onClick={() => edit()}>
      {t('addPrice')}
    </Button>
  )
  return (
    <Section title={t('prices')} hint={t('pricesHint')} action={add}>
      <QueryCard query={prices} empty={t('noPrices')}>
        {(price) => (
          <Setting
            key={`${price.provider}/${price.model}`}
            label={
              <>
                {price.model}
                <span className="muted">{price.provider}</span>
              </>
            }
            hint={describePrice(price)}
          >
            <IconButton icon={Pencil} label={t('editPrice', { model: price.model })} onClick={() => edit(price)} />
            <IconButton
              icon={Trash2}
              label={t('removePrice', { model: price.model })}
              onClick={() => remove.mutate(price)}
            />
          </Setting>
        )}
      </QueryCard>
    </Section>
  )
}
