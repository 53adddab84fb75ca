import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { providersQuery } from '../api/resources'
import { Library } from '../device/Library'
import { deviceQuery, isRuntime, runtimes, type Runtime } from '../device/queries'
import { t } from '../device/strings'
import { Segmented } from '../ui/Field'
import { Loaded, Section } from '../ui/Section'

export function Device() {
  const { data: providers, isPending } = useQuery(providersQuery)
  const device = useQuery(deviceQuery('local'))
  const inUse = providers?.find((provider) => provider.default)?.protocol ?? ''
  return (
    <Section title={t('title')} hint={t('lead')}>
      <Loaded query={device}>
        {({ llama_server }) =>
          !isPending && <Runtimes first={isRuntime(inUse) ? inUse : llama_server.found ? 'local' : 'browser'} />
        }
      </Loaded>
    </Section>
  )
}

function Runtimes({ first }: { first: Runtime }) {
  const [runtime, setRuntime] = useState(first)
  const options = runtimes.map((value) => ({ value, label: t(`name_${value}`) }))
  return (
    <>
      <div>
        <Segmented label={t('runtime')} value={runtime} options={options} onChange={setRuntime} />
      </div>
      <Library key={runtime} runtime={runtime} makeDefault chooseLabel={t('makeDefault')} />
    </>
  )
}
