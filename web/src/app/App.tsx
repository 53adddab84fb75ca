import { QueryClientProvider } from '@tanstack/react-query'
import { Tooltip } from 'radix-ui'
import { lazy } from 'react'
import { Route, Switch } from 'wouter'
import { queryClient } from '../api/queries'
import { useLanguage } from '../i18n'
import { Boundary } from '../ui/Boundary'
import { Toaster } from '../ui/Toaster'

const ReviewPage = lazy(async () => ({ default: (await import('../review/ReviewPage')).ReviewPage }))
const SearchPage = lazy(async () => ({ default: (await import('../search/SearchPage')).SearchPage }))
const SettingsPage = lazy(async () => ({ default: (await import('../settings/SettingsPage')).SettingsPage }))

export function App() {
  useLanguage()
  return (
    <QueryClientProvider client={queryClient}>
      <Tooltip.Provider delayDuration={500}>
        <Boundary>
          <Switch>
            <Route path="/review">
              <ReviewPage />
            </Route>
            <Route path="/search">
              <SearchPage />
            </Route>
            <Route path="/settings/:section?">
              <SettingsPage />
            </Route>
          </Switch>
        </Boundary>
        <Toaster />
      </Tooltip.Provider>
    </QueryClientProvider>
  )
}
