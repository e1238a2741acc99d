export { CardFiles } from '../attachments/card-files.tsx'
