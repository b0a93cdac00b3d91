/** Both the bundler and the test runner turn such an import into the text of the file. */
declare module '*.conf?raw' {
  const text: string;
  export default text;
}
