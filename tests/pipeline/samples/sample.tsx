import React from "react";

export const Banner = ({ text }: Props) => {
  return <p className="banner">{text}</p>;
};
