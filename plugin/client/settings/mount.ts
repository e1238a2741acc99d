import { type Feature, lazyView, provide, slot } from '../shell/index.ts'

const chunk = () => __loadChunk<typeof import('../chunks/settings.tsx')>('./client.settings.js')

export const settings: Feature = {
  needs: ['configForms'],
  mount: (ctx) => slot(ctx, 'plugins.bundle.config', { key: 'dsh-turnwise' }, lazyView(chunk, 'SettingsPage')),
}

export const notices: Feature = {
  needs: [],
  mount: (ctx) => provide(ctx, { Notices: lazyView(chunk, 'Notices') }),
}
