import '../ui/tokens.css'
import '../ui/base.css'
import '../ui/controls.css'
import '../ui/overlays.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { App } from './App'
import { applyPreferences, usePreferences } from './preferences'

applyPreferences(usePreferences.getState())
usePreferences.subscribe(applyPreferences)

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
