# Students' code runs in this Python. Add here whatever else it may import.
FROM python:3.10-slim
RUN pip install --no-cache-dir numpy

# The image holds no assignment and no secret, so one can serve every question.
COPY . /root/tilewalk
RUN bash /root/tilewalk/install.sh /opt/tilewalk
