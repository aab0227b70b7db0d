"""A real HDFS and a real S3 server on loopback, from the programs that the Makefile installs in .tools/."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from tests.setups.servers import CHECKOUT, HOST, free_port, is_listening, running, wait_until

TOOLS = CHECKOUT / ".tools"
# Spark's jars lack Jersey 1, which HDFS loads for its web pages alone.
EMPTY_SERVLET = """
package com.sun.jersey.spi.container.servlet;
public class ServletContainer extends javax.servlet.http.HttpServlet {}
"""


@dataclass
class Store:
    # As users write them: where the files go, and the root of a file system that is still empty.
    root: str
    empty_root: str
    spark_settings: dict[str, str]
    environment: dict[str, str] = field(default_factory=dict)


@contextmanager
def hdfs(folder: Path) -> Iterator[Store]:
    """A NameNode and a DataNode. Spark's default file system is this one, as on a Hadoop cluster."""
    home, address = TOOLS / "hdfs", f"hdfs://{HOST}:{free_port()}"
    jars = next(home.glob("lib/python*/site-packages/pyspark/jars")) / "*"
    for name in ("hdfs", "datanode", "static"):
        (folder / "webapps" / name).mkdir(parents=True)
    (folder / "ServletContainer.java").write_text(EMPTY_SERVLET)
    subprocess.run([home / "bin/javac", "-cp", jars, "-d", folder, folder / "ServletContainer.java"], check=True)
    listeners = ("namenode.http-address", "datanode.address", "datanode.ipc.address", "datanode.http.address")
    settings = {"fs.defaultFS": address, "hadoop.tmp.dir": folder, "dfs.datanode.hostname": HOST}
    settings |= {f"dfs.{name}": f"{HOST}:{free_port()}" for name in listeners}
    properties = (f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items())
    (folder / "core-site.xml").write_text(f"<configuration>{''.join(properties)}</configuration>")
    (folder / "hdfs-site.xml").symlink_to("core-site.xml")

    java = [home / "bin/java", "-Xmx512m", "-cp", f"{folder}:{jars}"]
    java += ["-Dlog4j.configuration=org/apache/spark/log4j-defaults.properties"]
    name_node = [*java, "org.apache.hadoop.hdfs.server.namenode.NameNode"]
    data_node = [*java, "org.apache.hadoop.hdfs.server.datanode.DataNode"]
    subprocess.run([*name_node, "-format"], check=True, capture_output=True)
    log = folder / "namenode.log"
    with running(name_node, log, dict(os.environ)), running(data_node, folder / "datanode.log", dict(os.environ)):
        wait_until(lambda: "processReport" in log.read_text(), log)
        yield Store("hdfs://", "hdfs:///", {"spark.hadoop.fs.defaultFS": address, "spark.hadoop.dfs.replication": "1"})


@contextmanager
def s3(folder: Path) -> Iterator[Store]:
    """MinIO. Every client is given its address, a region and keys, so that none looks for them elsewhere."""
    port, key, secret, region = free_port(), "tests", uuid4().hex, "us-east-1"
    for bucket in ("files", "empty"):
        (folder / "buckets" / bucket).mkdir(parents=True)
    server = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [TOOLS / "minio/bin/minio", "server", folder / "buckets", "--address", f"{HOST}:{port}"]
    endpoint = f"http://{HOST}:{port}"
    hadoop = {"endpoint": endpoint, "endpoint.region": region, "access.key": key, "secret.key": secret}
    hadoop |= {"path.style.access": "true", "buffer.dir": str(folder)}
    hadoop |= {"aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"}
    settings = {f"spark.hadoop.fs.s3a.{name}": value for name, value in hadoop.items()}
    settings["spark.driver.extraClassPath"] = str(TOOLS / "s3a/*")
    arrow = {"ENDPOINT_URL": endpoint, "ENDPOINT_URL_S3": endpoint, "REGION": region, "DEFAULT_REGION": region}
    arrow |= {"ACCESS_KEY_ID": key, "SECRET_ACCESS_KEY": secret, "EC2_METADATA_DISABLED": "true"}
    log = folder / "minio.log"
    with running(command, log, {**server, "HOME": str(folder), "PATH": os.defpath}):
        wait_until(lambda: is_listening(port) and "API:" in log.read_text(), log)
        yield Store("s3a://files", "s3a://empty", settings, {f"AWS_{name}": value for name, value in arrow.items()})
