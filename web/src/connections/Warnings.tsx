import { TriangleAlert } from 'lucide-react'
import { sentence } from '../i18n/messages'
import type { Server } from './queries'

/** The promises that Ambit cannot keep for a server. */
export function Warnings({ server }: { server?: Server }) {
  return server?.warnings_msg?.map((warning) => (
    <p key={warning.text} className="extension-warning small">
      <TriangleAlert />
      {sentence(warning)}
    </p>
  ))
}
