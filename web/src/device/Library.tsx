import './device.css'
import { useMutation, useQuery } from '@tanstack/react-query'
import { api } from '../api/client'
import { refresh } from '../api/queries'
import { providersQuery } from '../api/resources'
import { saveProvider } from '../api/saveProvider'
import { formatSize } from '../i18n/format'
import { Button } from '../ui/Button'
import { TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { Card, Loaded } from '../ui/Section'
import { useUnsaved } from '../ui/useUnsaved'
import { failureText, ModelRow } from './ModelRow'
import { isPath, listModels } from './models'
import { deviceQuery, gpuQuery, isReady, providerName, type Runtime } from './queries'
import { RuntimeNote } from './RuntimeNote'
import { t } from './strings'

interface LibraryProps {
  runtime: Runtime
  /** Choosing a model also makes its provider the default. */
  makeDefault?: boolean
  chooseLabel: string
  onChosen?: () => void
}

/** The models on this device and those to download, as one runtime would run them. */
export function Library({ runtime, makeDefault, chooseLabel, onChosen }: LibraryProps) {
  const query = useQuery(deviceQuery(runtime))
  const { data: providers } = useQuery(providersQuery)
  const { data: gpu } = useQuery({ ...gpuQuery, enabled: runtime === 'browser' })
  const current = providers?.find((provider) => provider.default && provider.protocol === runtime)?.model
  const choose = async (model: string) => {
    await saveProvider(providerName(runtime, providers ?? []), { protocol: runtime, model }, makeDefault)
    onChosen?.()
  }
  return (
    <Loaded query={query}>
      {(device) => (
        <div className="stack library">
          <RuntimeNote runtime={runtime} server={device.llama_server} />
          <Card>
            {listModels(device, runtime === 'browser' && !gpu).map((item) => (
              <ModelRow
                key={item.name}
                item={item}
                runtime={runtime}
                isDefault={item.name === current}
                chooseLabel={chooseLabel}
                onChoose={providers && isReady(runtime, device.llama_server) ? () => choose(item.name) : undefined}
              />
            ))}
          </Card>
          <p className="muted small">
            {t('room', { memory: formatSize(device.memory), free: formatSize(device.free_space) })}
          </p>
          <AddModel />
        </div>
      )}
    </Loaded>
  )
}

function AddModel() {
  const [text = '', setText] = useUnsaved<string>('model to add')
  const add = useMutation({
    mutationFn: async () => {
      if (isPath(text)) await api.POST('/api/v1/device/models', { body: { path: text } })
      else await api.POST('/api/v1/device/downloads', { body: { model: text } })
      await refresh('device')
    },
    onSuccess: () => setText(''),
    meta: { inline: true },
  })
  return (
    <Form
      className="add-model"
      onSubmit={() => {
        if (!add.isPending) add.mutate()
      }}
    >
      <TextField
        required
        label={t('other')}
        hint={t('otherHint')}
        error={add.error ? failureText(add.error) : undefined}
        value={text}
        onChange={(event) => {
          setText(event.target.value)
          if (add.error) add.reset()
        }}
      />
      <Button type="submit" busy={add.isPending}>
        {t('add')}
      </Button>
    </Form>
  )
}
