--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: sortes_decisions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sortes_decisions (
    experiment integer NOT NULL,
    number bigint NOT NULL,
    token text NOT NULL,
    "time" double precision NOT NULL,
    arm integer NOT NULL,
    propensity double precision NOT NULL,
    eligible text NOT NULL,
    unit text,
    retry_key text,
    context text,
    reward double precision,
    reward_time double precision,
    reward_number bigint
);


--
-- Name: sortes_experiments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sortes_experiments (
    id integer NOT NULL,
    name text NOT NULL,
    revision bigint NOT NULL,
    decisions bigint NOT NULL,
    rewarded bigint NOT NULL,
    design text NOT NULL
);


--
-- Name: sortes_experiments_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.sortes_experiments_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: sortes_experiments_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.sortes_experiments_id_seq OWNED BY public.sortes_experiments.id;


--
-- Name: sortes_snapshots; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sortes_snapshots (
    experiment integer NOT NULL,
    state text NOT NULL
);


--
-- Name: sortes_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sortes_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: sortes_experiments id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_experiments ALTER COLUMN id SET DEFAULT nextval('public.sortes_experiments_id_seq'::regclass);


--
-- Data for Name: sortes_decisions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sortes_decisions VALUES
	(1, 1, '97a98a50e32c', 1798915156.1914086, 1, 1, '2', NULL, 'request 1', NULL, NULL, NULL, NULL),
	(1, 3, 'e7b2fb321bbb', 1798915157.59979, 0, 0.3621515750000108, '7', 'user 0 0', NULL, NULL, NULL, NULL, NULL),
	(1, 4, '26ac14d84d3a', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 1', NULL, NULL, NULL, NULL, NULL),
	(1, 7, '12ed50d54b0d', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 4', NULL, NULL, NULL, NULL, NULL),
	(1, 11, '884043d9f3dc', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 8', NULL, NULL, NULL, NULL, NULL),
	(1, 13, '4c5a4f3c726b', 1798915157.59979, 1, 0.31892421249999464, '7', 'user 0 10', NULL, NULL, NULL, NULL, NULL),
	(1, 14, '0b49daf4a1ad', 1798915157.59979, 0, 0.3621515750000108, '7', 'user 0 11', NULL, NULL, NULL, NULL, NULL),
	(1, 15, '92748105ad47', 1798915157.59979, 1, 0.31892421249999464, '7', 'user 0 12', NULL, NULL, NULL, NULL, NULL),
	(1, 16, '907ab1cee574', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 13', NULL, NULL, NULL, NULL, NULL),
	(1, 5, '7d1e12064aca', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 2', NULL, NULL, 1, 1798915157.8259013, 1),
	(1, 6, 'a9c64b2140d9', 1798915157.59979, 0, 0.3621515750000108, '7', 'user 0 3', NULL, NULL, 0, 1798915157.8259013, 2),
	(1, 8, 'fd5d9cff5f60', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 5', NULL, NULL, 0, 1798915157.8259013, 3),
	(1, 9, '0ebcd6b5d1e3', 1798915157.59979, 0, 0.3621515750000108, '7', 'user 0 6', NULL, NULL, 0, 1798915157.8259013, 4),
	(1, 10, '2e62fbc2c660', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 7', NULL, NULL, 1, 1798915157.8259013, 5),
	(1, 12, '18714ecf23bc', 1798915157.59979, 1, 0.31892421249999464, '7', 'user 0 9', NULL, NULL, 1, 1798915157.8259013, 6),
	(1, 17, '00e757ff2b41', 1798915157.59979, 2, 0.31892421249999464, '7', 'user 0 14', NULL, NULL, 0, 1798915157.8259013, 7),
	(1, 18, 'ecf656fb53bf', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 0', NULL, NULL, NULL, NULL, NULL),
	(1, 22, 'db85c27ed399', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 4', NULL, NULL, NULL, NULL, NULL),
	(1, 26, '3b0afbad73a6', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 8', NULL, NULL, NULL, NULL, NULL),
	(1, 31, '66cc3cee34f0', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 13', NULL, NULL, NULL, NULL, NULL),
	(1, 19, 'a508301bea61', 1798915157.8447518, 0, 0.1, '7', 'user 1 1', NULL, NULL, 0, 1798915157.8925347, 8),
	(1, 20, '010369c11f44', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 2', NULL, NULL, 0, 1798915157.8925347, 9),
	(1, 21, '09fce44a1e1d', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 3', NULL, NULL, 0, 1798915157.8925347, 10),
	(1, 23, '8b79b291eee4', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 5', NULL, NULL, 0, 1798915157.8925347, 11),
	(1, 24, '4a787e8cf20b', 1798915157.8447518, 0, 0.1, '7', 'user 1 6', NULL, NULL, 0, 1798915157.8925347, 12),
	(1, 25, '26f3848df2d0', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 7', NULL, NULL, 1, 1798915157.8925347, 13),
	(1, 27, 'ae35a0286d5f', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 9', NULL, NULL, 0, 1798915157.8925347, 14),
	(1, 28, '47f818c8a993', 1798915157.8447518, 2, 0.24568953386590411, '7', 'user 1 10', NULL, NULL, 1, 1798915157.8925347, 15),
	(1, 29, 'f0968407594e', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 11', NULL, NULL, 0, 1798915157.8925347, 16),
	(1, 30, '5973f2e9fa3e', 1798915157.8447518, 1, 0.6543104661340959, '7', 'user 1 12', NULL, NULL, 1, 1798915157.8925347, 17),
	(1, 32, 'e09eae85a6b0', 1798915157.8447518, 2, 0.24568953386590411, '7', 'user 1 14', NULL, NULL, 0, 1798915157.8925347, 18),
	(1, 34, 'db05ff92b8bc', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 1', NULL, NULL, NULL, NULL, NULL),
	(1, 37, '192181daa05a', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 4', NULL, NULL, NULL, NULL, NULL),
	(1, 39, '5940102127cd', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 6', NULL, NULL, NULL, NULL, NULL),
	(1, 33, '188e98218232', 1798915157.9123497, 0, 0.1, '7', 'user 2 0', NULL, NULL, 0, 1798915157.9409397, 19),
	(1, 35, 'f24d6cb7c40d', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 2', NULL, NULL, 1, 1798915157.9409397, 20),
	(1, 36, '8151a20739e7', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 3', NULL, NULL, 0, 1798915157.9409397, 21),
	(1, 38, '46f90098eb03', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 5', NULL, NULL, 0, 1798915157.9409397, 22),
	(1, 40, 'c5ce0e535a45', 1798915157.9123497, 0, 0.1, '7', 'user 2 7', NULL, NULL, 0, 1798915157.9409397, 23),
	(1, 41, 'e98356da451b', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 8', NULL, NULL, 0, 1798915157.9409397, 24),
	(1, 42, '13ebf2b64cd6', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 9', NULL, NULL, 0, 1798915157.9409397, 25),
	(1, 43, '80b54f4698c6', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 10', NULL, NULL, 0, 1798915157.9409397, 26),
	(1, 44, '5dff12114cec', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 11', NULL, NULL, 0, 1798915157.9409397, 27),
	(1, 45, 'f5a81ef80c7a', 1798915157.9123497, 2, 0.7351504143305986, '7', 'user 2 12', NULL, NULL, 1, 1798915157.9409397, 28),
	(1, 46, 'e4ac6248e6bc', 1798915157.9123497, 1, 0.1648495856694015, '7', 'user 2 13', NULL, NULL, 0, 1798915157.9409397, 29),
	(1, 47, 'bdc828df6fe7', 1798915157.9123497, 1, 0.1648495856694015, '7', 'user 2 14', NULL, NULL, 0, 1798915157.9409397, 30),
	(1, 49, '9c7bcea07621', 1798915157.9665422, 0, 0.1, 'f', 'user 3 1', NULL, NULL, NULL, NULL, NULL),
	(1, 50, '735237785dce', 1798915157.9665422, 0, 0.1, 'f', 'user 3 2', NULL, NULL, NULL, NULL, NULL),
	(1, 51, '0a052d1dc04e', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 3', NULL, NULL, NULL, NULL, NULL),
	(1, 52, '9534de4ff57c', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 4', NULL, NULL, NULL, NULL, NULL),
	(1, 53, '0e152cd6b951', 1798915157.9665422, 3, 0.32474196645614756, 'f', 'user 3 5', NULL, NULL, NULL, NULL, NULL),
	(1, 55, '20bd9e299966', 1798915157.9665422, 3, 0.32474196645614756, 'f', 'user 3 7', NULL, NULL, NULL, NULL, NULL),
	(1, 48, '72b13706a6f0', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 0', NULL, NULL, 0, 1798915157.9916894, 31),
	(1, 54, '96ab4cce72af', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 6', NULL, NULL, 1, 1798915157.9916894, 32),
	(1, 56, '10e81217e444', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 8', NULL, NULL, 0, 1798915157.9916894, 33),
	(1, 2, '3cc58a96e785', 1798915157.5515716, 0, 0.3621515750000108, '7', 'Zoë', NULL, NULL, 1, 1798915161.5837815, 59),
	(1, 57, '40f47a11bd42', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 9', NULL, NULL, NULL, NULL, NULL),
	(1, 58, '628e3c2fabfc', 1798915157.9665422, 1, 0.15618374779056723, 'f', 'user 3 10', NULL, NULL, NULL, NULL, NULL),
	(1, 62, '8e194e9c996c', 1798915157.9665422, 3, 0.32474196645614756, 'f', 'user 3 14', NULL, NULL, NULL, NULL, NULL),
	(1, 59, '038f57612a16', 1798915157.9665422, 2, 0.4190742857532851, 'f', 'user 3 11', NULL, NULL, 0, 1798915157.9916894, 34),
	(1, 60, '6f5e93764da8', 1798915157.9665422, 1, 0.15618374779056723, 'f', 'user 3 12', NULL, NULL, 0, 1798915157.9916894, 35),
	(1, 61, '1c5e2413ffb2', 1798915157.9665422, 1, 0.15618374779056723, 'f', 'user 3 13', NULL, NULL, 0, 1798915157.9916894, 36),
	(1, 63, 'e06b9051cee8', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 0', NULL, NULL, NULL, NULL, NULL),
	(1, 66, '4525bb16e368', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 3', NULL, NULL, NULL, NULL, NULL),
	(1, 69, '934c226fab57', 1798915157.9937398, 0, 0.1, 'f', 'user 4 6', NULL, NULL, NULL, NULL, NULL),
	(1, 64, 'e5936dfa752e', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 1', NULL, NULL, 0, 1798915158.0334563, 37),
	(1, 65, '7744ec2e4f8f', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 2', NULL, NULL, 0, 1798915158.0334563, 38),
	(1, 67, '6ed273e4952b', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 4', NULL, NULL, 0, 1798915158.0334563, 39),
	(1, 68, 'fa87cd12efdf', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 5', NULL, NULL, 1, 1798915158.0334563, 40),
	(1, 70, 'b2afc908a345', 1798915157.9937398, 0, 0.1, 'f', 'user 4 7', NULL, NULL, 0, 1798915158.0334563, 41),
	(1, 71, '4dda67e68b0a', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 8', NULL, NULL, 1, 1798915158.0334563, 42),
	(1, 72, '781e6136af40', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 9', NULL, NULL, 1, 1798915158.0334563, 43),
	(1, 73, '3b2b4f2b5e45', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 10', NULL, NULL, 0, 1798915158.0334563, 44),
	(1, 74, '114257e6dde2', 1798915157.9937398, 3, 0.31979465713687244, 'f', 'user 4 11', NULL, NULL, 0, 1798915158.0334563, 45),
	(1, 75, 'd1f0664fa552', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 12', NULL, NULL, 0, 1798915158.0334563, 46),
	(1, 76, 'eafed2c151dc', 1798915157.9937398, 2, 0.4802053428631276, 'f', 'user 4 13', NULL, NULL, 0, 1798915158.0334563, 47),
	(1, 77, 'a414e09a0d05', 1798915157.9937398, 0, 0.1, 'f', 'user 4 14', NULL, NULL, 1, 1798915158.0334563, 48),
	(1, 78, '275ed5a810e8', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 0', NULL, NULL, NULL, NULL, NULL),
	(1, 80, 'e3b06f1b2691', 1798915158.052495, 0, 0.1, 'f', 'user 5 2', NULL, NULL, NULL, NULL, NULL),
	(1, 83, 'c63104d783cf', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 5', NULL, NULL, NULL, NULL, NULL),
	(1, 91, '2b425cc45aad', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 13', NULL, NULL, NULL, NULL, NULL),
	(1, 92, '7d36022b3c83', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 14', NULL, NULL, NULL, NULL, NULL),
	(1, 79, '3e76c0b29e68', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 1', NULL, NULL, 1, 1798915158.0813982, 49),
	(1, 81, '284bf361df55', 1798915158.052495, 1, 0.1, 'f', 'user 5 3', NULL, NULL, 1, 1798915158.0813982, 50),
	(1, 82, '756723e8a1db', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 4', NULL, NULL, 0, 1798915158.0813982, 51),
	(1, 84, 'd3b8b89aac07', 1798915158.052495, 2, 0.12929092933678893, 'f', 'user 5 6', NULL, NULL, 0, 1798915158.0813982, 52),
	(1, 85, '09948059f24a', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 7', NULL, NULL, 1, 1798915158.0813982, 53),
	(1, 86, 'ad6a7263bad2', 1798915158.052495, 0, 0.1, 'f', 'user 5 8', NULL, NULL, 0, 1798915158.0813982, 54),
	(1, 87, '8ea8b5cd5dc2', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 9', NULL, NULL, 1, 1798915158.0813982, 55),
	(1, 88, '77bc80fe05f5', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 10', NULL, NULL, 1, 1798915158.0813982, 56),
	(1, 89, '3411b2cfc44e', 1798915158.052495, 1, 0.1, 'f', 'user 5 11', NULL, NULL, 0, 1798915158.0813982, 57),
	(1, 90, 'd4259373bce4', 1798915158.052495, 3, 0.6707090706632112, 'f', 'user 5 12', NULL, NULL, 1, 1798915158.0813982, 58),
	(2, 1, 'c93995b502d0', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"desk"}', 0, 1798915158.5428348, 1),
	(2, 2, '3910cca90ce3', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.5428348, 2),
	(2, 3, '09ba929d2715', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"desk"}', 0, 1798915158.5428348, 3),
	(2, 4, 'ef9adfbe3015', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.5428348, 4),
	(2, 5, '9573876280f5', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 5),
	(2, 6, 'e7a927fa320d', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"desk"}', 0, 1798915158.5428348, 6),
	(2, 7, '9e1cde88a9d8', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.5428348, 7),
	(2, 8, 'cdefc6fe79e1', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 8),
	(2, 9, '5a099c40c7b1', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.5428348, 9),
	(2, 10, 'cea086770258', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.5428348, 10),
	(2, 11, 'ea8d009bc9a2', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 11),
	(2, 12, 'baf66d8d3f92', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 12),
	(2, 13, 'ff5af0b9bf1b', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 13),
	(2, 14, '8ac132545ee2', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.5428348, 14),
	(2, 15, '8a8a02c28e1c', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.5428348, 15),
	(2, 16, 'dd0cd282cbfb', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.5428348, 16),
	(2, 17, 'aadd6a771707', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 17),
	(2, 18, '05ca7ff94bfe', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 18),
	(2, 19, '07256c18ac90', 1798915158.3677964, 0, 0.5, '3', NULL, NULL, '{"device":"desk"}', 0, 1798915158.5428348, 19),
	(2, 20, 'a2bebafd29b7', 1798915158.3677964, 1, 0.5, '3', NULL, NULL, '{"device":"phone"}', 0, 1798915158.5428348, 20),
	(2, 21, '969ba0f1efd5', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 21),
	(2, 22, 'ddd4311c2d73', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 22),
	(2, 23, 'da9da1eeefbd', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 23),
	(2, 24, 'af28a2b97c2e', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 24),
	(2, 25, 'be199b2c5cf2', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 25),
	(2, 26, '24ff3ab1ba75', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 26),
	(2, 27, '0b8ecaef3f3c', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 27),
	(2, 28, '04c1b7903616', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 28),
	(2, 29, '4e485766d286', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 29),
	(2, 30, '31cc73253e0a', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 30),
	(2, 31, 'c91aea37ea46', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 31),
	(2, 32, 'fb05d77e99ed', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 32),
	(2, 33, 'c5366bd31906', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 33),
	(2, 34, 'fa351b59eb31', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 34),
	(2, 35, 'b43d49cad294', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 35),
	(2, 36, '008dce9efbd6', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 36),
	(2, 37, '9044a8229fb8', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 37),
	(2, 38, '07cfb3931548', 1798915158.5917816, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.7850819, 38),
	(2, 39, 'b698b7be8313', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 39),
	(2, 40, '1aec16ca9be0', 1798915158.5917816, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.7850819, 40),
	(2, 41, '04dfc4576cac', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 41),
	(2, 42, 'cb060b08d4fb', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 42),
	(2, 43, '7e06a8a85482', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 43),
	(2, 44, '8213eaeb7f5f', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 44),
	(2, 45, '6a9c657e5e0f', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 45),
	(2, 46, '3a4f78c6702f', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 46),
	(2, 47, '33ad93d86bd0', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 47),
	(2, 48, '8efaa574c887', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 48),
	(2, 49, '806df9c374c6', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 49),
	(2, 50, 'd8dba9295345', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 50),
	(2, 51, '69358687b01c', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 51),
	(2, 52, '34856461a69d', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 52),
	(2, 53, '8e43028488fd', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 53),
	(2, 54, '1a9aba26e317', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 54),
	(2, 55, '38ead6e1038e', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 55),
	(2, 56, 'a416d91ad3d8', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 56),
	(2, 57, '3f8d2fb282f4', 1798915158.8403423, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.8611083, 57),
	(2, 58, 'a640135e4537', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 58),
	(2, 59, 'b59df91673fa', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 59),
	(2, 60, 'dd1993013ccc', 1798915158.8403423, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.8611083, 60),
	(2, 61, 'ee23dee40eeb', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 61),
	(2, 62, '17484e410b6c', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 62),
	(2, 63, 'f8cc5981ebac', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 63),
	(2, 64, '3eae454764ab', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 64),
	(2, 65, '43a9ca5e6332', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 65),
	(2, 66, '0b0c806b6561', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 66),
	(2, 67, '9af10a6d9f9a', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 67),
	(2, 68, '1ec15a58b2a9', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 68),
	(2, 69, '934ae60ec547', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 69),
	(2, 70, '1b542040d588', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 70),
	(2, 71, 'c26c82c739e0', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 71),
	(2, 72, '9a4a6d5b394a', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 72),
	(2, 73, '3a29c7a6362b', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 73),
	(2, 74, 'cbe1587bd714', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 74),
	(2, 75, '3e0670937d6a', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 75),
	(2, 76, '4844a3cf1fc0', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 76),
	(2, 77, '76d8c1aa0228', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 77),
	(2, 78, '922508d99778', 1798915158.8995435, 0, 1, '3', NULL, NULL, '{"device":"phone"}', 1, 1798915158.9495525, 78),
	(2, 79, 'fedfdcdd1027', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 79),
	(2, 80, '1b9bc1091e54', 1798915158.8995435, 1, 1, '3', NULL, NULL, '{"device":"desk"}', 1, 1798915158.9495525, 80),
	(3, 1, 'b1dfbed457f3', 1798915159.0226393, 0, 0.5, '3', NULL, NULL, NULL, 2.9335302540197796, 1798915159.0407937, 1),
	(3, 2, 'c85e4fe89028', 1798915159.0226393, 0, 0.5, '3', NULL, NULL, NULL, 3.567116843542375, 1798915159.0407937, 2),
	(3, 3, '3bd8614c94eb', 1798915159.0226393, 0, 0.5, '3', NULL, NULL, NULL, 19.477962746884607, 1798915159.0407937, 3),
	(3, 4, '866b92199e6a', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, 26.20961471701027, 1798915159.0407937, 4),
	(3, 5, '2f9012d241b2', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, 8.399482299806177, 1798915159.0407937, 5),
	(3, 6, 'd3051e237a6e', 1798915159.0226393, 0, 0.5, '3', NULL, NULL, NULL, 29.355455603201943, 1798915159.0407937, 6),
	(3, 7, 'c85a7b146ed0', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, 3.0054206719112706, 1798915159.0407937, 7),
	(3, 10, '5768727a894a', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 11, '9e45cfb7c9ac', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 12, '83b22fbcebcb', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 8, '5e7732c78fb6', 1798915159.0226393, 1, 0.5, '3', NULL, NULL, NULL, 25.618143287920145, 1798915159.0407937, 8),
	(3, 9, 'd0d9cceab2b6', 1798915159.0226393, 0, 0.5, '3', NULL, NULL, NULL, 11.900885319927134, 1798915159.0407937, 9);


--
-- Data for Name: sortes_experiments; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sortes_experiments VALUES
	(2, 'offer', 1, 80, 80, '{"arms": [{"name": "A", "status": "active", "past": [0.0, 0.0, 0.0]}, {"name": "B", "status": "active", "past": [0.0, 0.0, 0.0]}], "rewards": "binary", "agent": "linear-thompson", "window": 2.0, "floor": 0.0, "half_life": null}'),
	(3, 'price', 1, 12, 9, '{"arms": [{"name": 10, "status": "active", "past": [0.0, 0.0, 0.0]}, {"name": 20, "status": "active", "past": [0.0, 0.0, 0.0]}], "rewards": "real", "agent": "thompson", "window": 2.0, "floor": 0.0, "half_life": 1000.0}'),
	(1, 'banner', 4, 92, 59, '{"arms": [{"name": "A", "status": "active", "past": [100, 10, 9.0]}, {"name": "B", "status": "active", "past": [0.0, 0.0, 0.0]}, {"name": "Caf\u00e9", "status": "paused", "past": [0.0, 0.0, 0.0]}, {"name": "D", "status": "removed", "past": [0.0, 0.0, 0.0]}], "rewards": "binary", "agent": "thompson", "window": 2.0, "floor": 0.1, "half_life": null}');


--
-- Data for Name: sortes_snapshots; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sortes_version; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sortes_version VALUES
	('1');


--
-- Name: sortes_experiments_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sortes_experiments_id_seq', 3, true);


--
-- Name: sortes_decisions sortes_decisions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_decisions
    ADD CONSTRAINT sortes_decisions_pkey PRIMARY KEY (experiment, number);


--
-- Name: sortes_experiments sortes_experiments_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_experiments
    ADD CONSTRAINT sortes_experiments_name_key UNIQUE (name);


--
-- Name: sortes_experiments sortes_experiments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_experiments
    ADD CONSTRAINT sortes_experiments_pkey PRIMARY KEY (id);


--
-- Name: sortes_snapshots sortes_snapshots_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_snapshots
    ADD CONSTRAINT sortes_snapshots_pkey PRIMARY KEY (experiment);


--
-- Name: sortes_version sortes_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sortes_version
    ADD CONSTRAINT sortes_version_pkc PRIMARY KEY (version_num);


--
-- Name: sortes_decisions_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX sortes_decisions_by_key ON public.sortes_decisions USING btree (experiment, retry_key) WHERE (retry_key IS NOT NULL);


--
-- Name: sortes_decisions_by_reward; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX sortes_decisions_by_reward ON public.sortes_decisions USING btree (experiment, reward_number) WHERE (reward_number IS NOT NULL);


--
-- Name: sortes_decisions_by_unit; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX sortes_decisions_by_unit ON public.sortes_decisions USING btree (experiment, unit, arm) WHERE (unit IS NOT NULL);


--
-- Name: sortes_decisions_unanswered; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sortes_decisions_unanswered ON public.sortes_decisions USING btree (experiment, arm, number) WHERE ((context IS NOT NULL) AND (reward IS NULL));


--
-- PostgreSQL database dump complete
--


