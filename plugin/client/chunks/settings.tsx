export { Notices } from '../settings/notices.tsx'
export { SettingsPage } from '../settings/page.tsx'
