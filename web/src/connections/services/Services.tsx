import './services.css'
import { useQuery } from '@tanstack/react-query'
import { Plug } from 'lucide-react'
import { connectionsQuery } from '../../api/resources'
import { useCommands } from '../../ui/commands'
import { Card, Loaded, Section } from '../../ui/Section'
import { openConnectDialog } from './ConnectDialog'
import { ServiceRow } from './ServiceRow'
import { t } from './strings'

/** The services that can be connected. All that is particular to one comes from the server. */
export function Services() {
  const services = useQuery(connectionsQuery)
  const unconnected = services.data?.filter(({ saved }) => !saved) ?? []
  useCommands(
    unconnected.map((service) => ({
      label: t('connectNamed', { title: service.title }),
      icon: Plug,
      run: () => openConnectDialog(service),
    })),
    1,
  )
  return (
    <Section title={t('services')} hint={t('servicesHint')}>
      <Loaded query={services}>
        {(all) => (
          <Card>
            {all.map((service) => (
              <ServiceRow key={service.name} service={service} />
            ))}
          </Card>
        )}
      </Loaded>
    </Section>
  )
}
