// The build gives an image's address: a file's for the client, and a data URL for a replay's page.
declare module "*.svg" {
  const url: string;
  export default url;
}
