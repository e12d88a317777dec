declare module "skillwhet:plugin/diagnostics@1.1.0" {
  export function log(message: string): void;
}
