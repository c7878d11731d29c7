// The functions for making and converting messages, from the same copy of the library that the client uses.
export * from "@bufbuild/protobuf";
export { base64Decode } from "@bufbuild/protobuf/wire";
export { timestampDate } from "@bufbuild/protobuf/wkt";
